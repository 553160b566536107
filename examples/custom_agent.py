"""An ACP agent of your own, on the official SDK. It counts words; put your model where it does.

    Chat(Persona("Counter", command=[sys.executable, "custom_agent.py", "--acp"]))

`python custom_agent.py` tries it in a chat beside the Demo persona.
"""

import asyncio
import sys
import uuid

import acp
from acp import schema


class Counter:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)

    async def new_session(self, cwd, **_):
        return schema.NewSessionResponse(session_id=uuid.uuid4().hex)

    async def prompt(self, prompt, session_id, **_):
        # The person's message comes last, after any instructions, missed messages and attachments.
        words = prompt[-1].text.split()
        chunk = schema.AgentMessageChunk(content=schema.TextContentBlock(text=f"That was **{len(words)}** words."))
        await self.client.session_update(session_id=session_id, update=chunk)
        return schema.PromptResponse(stop_reason="end_turn")

    async def cancel(self, session_id, **_):
        """Stop was clicked. A reply that takes time should end here, with the stop reason "cancelled"."""


if "--acp" in sys.argv:
    asyncio.run(acp.run_agent(Counter()))
else:
    from notebook_chat import Chat, Persona

    chat = Chat(Persona("Counter", command=[sys.executable, __file__, "--acp"]), "demo")
    for reply in chat.ask_all("Show me some maths"):
        print(f"{reply.author}: {reply.text}\n")
    chat.close()
