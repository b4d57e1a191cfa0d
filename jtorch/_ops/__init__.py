"""The ops, one file for each family. What they export is `jtorch`'s top level."""

from jtorch._ops.arithmetic import *
from jtorch._ops.comparison import *
from jtorch._ops.creation import *
from jtorch._ops.cumulative import *
from jtorch._ops.division import *
from jtorch._ops.extrema import *
from jtorch._ops.logic import *
from jtorch._ops.moments import *
from jtorch._ops.norms import *
from jtorch._ops.powers import *
from jtorch._ops.random import *
from jtorch._ops.contractions import *
from jtorch._ops.gathering import *
from jtorch._ops.joining import *
from jtorch._ops.ordering import *
from jtorch._ops.products import *
from jtorch._ops.rearranging import *
from jtorch._ops.scattering import *
from jtorch._ops.reductions import *
from jtorch._ops.rounding import *
from jtorch._ops.selection import *
from jtorch._ops.trigonometry import *
from jtorch._ops.views import *
