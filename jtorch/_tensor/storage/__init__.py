"""The memory that a tensor and its views share."""
