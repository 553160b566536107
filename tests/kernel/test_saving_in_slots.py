"""Where the kernel writes the notebook's copy, a turn sends only the end of it."""

import json

import pytest

from tests.kernel.real_kernel import Kernel
from tests.support.saved import MIME
from tests.support.saving_kernel import HOSTS, SavingKernel


@pytest.mark.parametrize("host", HOSTS)
def test_a_turn_sends_the_last_page_the_chat_is_whole_and_delete_clears_every_output(tmp_path, request, host):
    kernel = Kernel(tmp_path)
    request.addfinalizer(lambda: kernel.close(now=True))
    saving = SavingKernel(kernel, host, messages=8 * 50 + 50 + 46)
    saving.sent("chat.ask('say one')")
    whole = len(json.dumps(saving.outputs()))
    assert 0 < saving.sent("chat.ask('say two')") < whole / 8
    assert 0 < saving.sent("chat.ask('say over the page')") < whole / 4
    assert 0 < saving.sent("chat.ask('say three', to=bot('Bo')); chat.active = 'Bo'") < whole / 50
    assert [message["id"] for message in saving.messages()] == kernel.value("[m.id for m in chat.messages]")

    saving.sent("from tests.api.viewer import do; do(chat, 'delete')")
    assert (len(saving.outputs()), saving.messages()) == (4, [])
    assert "the data" not in json.dumps(saving.outputs()).lower()

    newer = [{"format": 2, "page": page} for page in range(6)]
    saving.sent(f"chat._room.autosave.output.paging.untouched = {newer}")
    assert [data[MIME] for data in saving.outputs()] == newer
