import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.compare.id_lists import MAX_IDS, parse_ids
from core.errors import TokenloupeError


@pytest.mark.parametrize(
    "pasted",
    [
        "[15496, 995]",
        "15496,995,",
        " 15496\n\t995\r\n",
        "(15496, 995)",
        "['15496', '995']",
        "tensor([[15496,   995]], device='cuda:0')",
        "torch.tensor([15496, 995], dtype=torch.int64)",
        "torch.LongTensor([15496, 995])",
        "Array([15496,   995], dtype=int32)",
        "[np.int64(15496), np.int64(995)]",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[15496,   995]], dtype=int32)>",
        "tf.Tensor([15496   995], shape=(2,), dtype=int32)",
        "{'input_ids': tensor([[15496,   995]]), 'attention_mask': tensor([[1, 1]])}",
        '{"attention_mask": [1, 1], "input_ids": [15496, 995]}',
        "ids = [15496, 995]",
    ],
)
def test_ids_are_read_as_people_copy_them(pasted):
    assert parse_ids(pasted) == [15496, 995]


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        ("12 cat", "“cat” is not an id"),
        ("1.5", "“1.5” is not an id"),
        ("9" * 5000, "is not an id"),
        (repr(np.arange(5000)), "tolist"),
        ("{'input_ids': [[1, 2], [3]]}", "batch"),
        ("1 " * (MAX_IDS + 1), "the limit is 100,000"),
    ],
    ids=["word", "fraction", "huge", "shortened", "batch", "too many"],
)
def test_what_is_not_a_list_of_ids_is_named(pasted, said):
    with pytest.raises(TokenloupeError, match=said):
        parse_ids(pasted)


@given(
    st.lists(st.integers(0, 300_000), min_size=1, max_size=60), st.sampled_from(["int32", "int64", "uint32"])
)
def test_whatever_python_and_numpy_print_is_read_back(ids, dtype):
    array = np.array(ids, dtype)
    for printed in (ids, tuple(ids), array, repr(array), repr(array[None]), list(array), {"input_ids": ids}):
        assert parse_ids(str(printed)) == ids


@given(st.lists(st.sampled_from([*"[](),-: \n1٣²", "tensor(", "ids=", "dtype="]) | st.text(max_size=3)))
def test_any_text_gives_ids_that_it_holds_or_a_message(parts):
    pasted = "".join(parts)
    try:
        ids = parse_ids(pasted)
    except TokenloupeError as error:
        assert "Paste" in str(error) or "tolist" in str(error)
    else:
        assert all(str(abs(token_id)) in pasted for token_id in ids)
