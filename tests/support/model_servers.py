"""Stand-ins for Ollama, llama.cpp and LM Studio: what each says of its models, and how each refuses."""

import json

from tests.agents.real.mock_model import Handler, MockModel

OLLAMA_MODELS = {
    "qwen3:latest": ["completion", "tools"],
    "gemma3:1b": ["completion"],
    "gpt-4o:latest": ["completion", "tools", "vision"],
    "nomic:latest": ["embedding"],
    "huge:cloud": ["completion", "tools"],
}


def notices(chat):
    messages = chat._display.room.store.transcript.messages
    return [part.title for message in messages for part in message.parts if part.type == "notice"]


class LocalHandler(Handler):
    def read_body(self):
        return self.body

    def do_POST(self):
        self.body = super().read_body()
        body, server = json.loads(self.body), self.server
        if self.path == "/api/show":
            return self.reply({"capabilities": OLLAMA_MODELS[body["model"]]} if server.says_capabilities else {})
        server.asked.append((body, str(self.headers)))
        if body.get("tools") and "tools" not in OLLAMA_MODELS.get(body["model"], ["tools"]):
            return self.reply({"error": {"message": f"{body['model']} does not support tools"}}, 400)
        if server.refusal:
            return self.reply({"error": server.refusal}, 400)
        if server.is_slow:
            return server.hung_up_on.append(self.connection.recv(1))
        server.loaded = [{"name": body["model"], "context_length": server.context}]
        return super().do_POST()


class ModelServer(MockModel):
    def __init__(self, kind="Ollama", port=0):
        super().__init__(port, LocalHandler)
        self.asked, self.loaded, self.context, self.refusal, self.says_capabilities = [], [], 32768, None, True
        self.is_slow, self.hung_up_on = False, []
        names = ["/models/tiny-Q8_0.gguf", "text-embedding-3"]
        if kind == "Ollama":
            names = list(OLLAMA_MODELS)
            tags = [{"name": name, "remote_host": "https://hosted.example" * ("cloud" in name)} for name in names]
            self.pages |= {"/api/tags": lambda: {"models": tags}, "/api/ps": lambda: {"models": self.loaded}}
        elif kind == "llama.cpp":
            self.pages["/props"] = lambda: {
                "default_generation_settings": {"n_ctx": self.context},
                "chat_template_caps": {"supports_tool_calls": False},
            }
        elif kind == "LM Studio":
            models = [
                {"id": "qwen/qwen3-4b", "type": "llm", "capabilities": ["tool_use"], "loaded_context_length": 4096},
                {"id": "claude", "type": "vlm"},
                {"id": "nomic", "type": "embeddings"},
            ]
            self.pages["/api/v0/models"] = lambda: {"data": models}
        self.pages["/v1/models"] = lambda: {"data": [{"id": name} for name in names]}
