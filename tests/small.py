"""Small real tokenizers and texts, made in the test."""

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

LINES = [
    f"Ticket {n}: the ferry to island {n % 7} left at {n % 24} and the café was closed." for n in range(40)
]


def train(path, size=300):
    """Write a byte-level BPE trained on LINES, and return the library's tokenizer."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(LINES, trainer)
    path.parent.mkdir(exist_ok=True)
    tokenizer.save(str(path))
    return tokenizer


def count(tokenizer, lines=LINES):
    return sum(len(encoding.ids) for encoding in tokenizer.encode_batch(lines))


def write_lines(path, lines=LINES):
    path.write_bytes("\n".join(lines).encode())
    return path
