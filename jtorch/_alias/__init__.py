"""Makes `import torch` find jtorch, and holds the names that exist only for others' imports."""

from jtorch._alias.lookup import serve_table as serve_table
from jtorch._alias.moved import serve_moved_names as serve_moved_names
from jtorch._alias.redirect import install_as_torch as install_as_torch
