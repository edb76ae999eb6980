import pytest
import torch

from model_lib.lag_llama.layers import Block, Rotation


@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize("key_heads", [1, 2])
def test_heads_that_share_keys_read_what_they_would_from_copies(key_heads, is_training):
    torch.manual_seed(0)
    shared, copied = (Block(32, 4, 16, count, memory_width=12) for count in (key_heads, 4))
    weights = shared.state_dict()
    by_head = weights["to_key_value.weight"].view(2 * key_heads, 8, 12)
    weights["to_key_value.weight"] = by_head.repeat_interleave(4 // key_heads, 0).flatten(0, 1)
    copied.load_state_dict(weights)

    ahead, past = (Rotation(torch.arange(count)[None], 8, pairs=2, base=200) for count in (3, 7))
    mask = torch.arange(7) < torch.tensor([[2], [5], [7]])
    given = (torch.randn(2, 3, 32), ahead, mask, (torch.randn(2, 7, 12), past))
    with torch.set_grad_enabled(is_training):
        torch.testing.assert_close(shared(*given), copied(*given))
