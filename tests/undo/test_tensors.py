"""PyTorch is too large for the suite's environment, so these run only where it is installed."""

import pytest

from tests.kernel.support import tool
from tests.support.scripted import script

torch = pytest.importorskip("torch")

TRAIN = "opt.zero_grad(); model(x).square().mean().backward(); opt.step()"
SETUP = f"""
import torch
model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4))
opt, x = torch.optim.Adam(model.parameters()), torch.randn(8, 3)
{TRAIN}
row, short, empty = x[0], torch.zeros(2, dtype=torch.bfloat16), torch.empty(0)
"""
STATE = """repr([
    (t.tolist(), t.dtype, t.requires_grad, t.is_leaf and t.grad is not None and t.grad.tolist())
    for t in [*model.parameters(), *model.buffers(), x, row, short, *opt.state[model[0].bias].values()]
])"""


@pytest.mark.parametrize(
    ("codes", "changed"),
    [
        ([TRAIN, TRAIN], {"model", "opt"}),
        (["model.zero_grad()"], {"model", "opt"}),
        (["model.requires_grad_(False)"], {"model", "opt"}),
        (["model.double(); model.zero_grad()"], {"model", "opt"}),
        (["row += 1", "x *= 2"], {"x", "row"}),
        (["x.t_(); short += 1"], {"x", "short"}),
    ],
)
def test_tensors_go_back_and_forth(chat, names, codes, changed):
    exec(SETUP, names)
    before = eval(STATE, names)
    reply = chat.ask(script(*(tool("run_python", code=code) for code in codes)))
    after = eval(STATE, names)
    assert {change.name for change in reply.changes} == changed
    chat.undo()
    assert eval(STATE, names) == before != after
    chat.redo()
    assert eval(STATE, names) == after


def test_a_tensor_that_is_watched_can_still_grow(chat, step, names):
    exec(SETUP, names)
    assert step("repr(model); model.state_dict(); x.sum()") == {}
    assert step("torch.add(x, 1, out=empty)") == {"empty": "changed in place · Tensor 0 → Tensor 8 × 3"}
    assert chat.messages[-1].tool_calls[0].status == "completed"
