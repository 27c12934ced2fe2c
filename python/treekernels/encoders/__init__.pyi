from .fragments import Fragments as Fragments
from .parse import Parse as Parse
from .source import Source as Source
