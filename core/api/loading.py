"""Loading a tokenizer."""

from ..formats import Tokenizer
from ..jobs.functions import takes
from ..jobs.job import LoadChoices
from ..resolve.lookup import Resolver


@takes(LoadChoices)
def load(options: LoadChoices) -> Tokenizer:
    """Load a tokenizer by any name or path, or copy one from tiktoken, tokenizers or transformers.

    >>> tokenizer = load("llama3")
    >>> tokenizer.encode("tea time")
    [82694, 892]
    >>> tokenizer.decode([82694, 892])
    'tea time'
    """
    return Resolver().load_strictly(options.tokenizer, options.settings, own_files=options.own_files)
