"""Programs for shapes that keep changing: each is compiled for capacities, and given the sizes."""
