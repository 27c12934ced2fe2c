from .embedding import Embedding as Embedding
from .fragments import Fragments as Fragments
from .ngrams import Ngrams as Ngrams
from .parse import Parse as Parse
from .source import Source as Source
