"""The variables of a model provider, for the agents that can use any."""

import re

_AWS = ("AWS_*", "BEDROCK_*", "SAGEMAKER_*")
_VERTEX = (
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_*",
    "GOOGLE_VERTEX_*",
    "VERTEX_*",
    "GCP_*",
    "CLOUDSDK_CONFIG",
)
_ENDINGS = ("API_KEY", "API_URL", "HOST", "BASE_URL", "BASE_PATH", "ENDPOINT", "TIMEOUT", "CUSTOM_HEADERS")

# By a word in the provider's name, for those that need more than NAME_API_KEY and its like. The first match counts.
_BY_WORD = {
    "bedrock": _AWS,
    "sagemaker": _AWS,
    "vertex": _VERTEX,
    "azure": ("AZURE_OPENAI_*", "AZURE_FOUNDRY_*", "AZURE_COGNITIVE_SERVICES_*", "AZURE_RESOURCE_NAME"),
    "anthropic": ("ANTHROPIC_*",),
    "openai": ("OPENAI_*",),
    "google": ("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"),
    "ollama": ("OLLAMA_*",),
    "databricks": ("DATABRICKS_*",),
    "snowflake": ("SNOWFLAKE_ACCOUNT", "SNOWFLAKE_TOKEN", "SNOWFLAKE_CORTEX_PAT"),
    "cloudflare": ("CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID", "CLOUDFLARE_API_TOKEN"),
    "copilot": ("GITHUB_TOKEN", "GITHUB_COPILOT_*"),
    "gitlab": ("GITLAB_TOKEN", "GITLAB_INSTANCE_URL"),
    "huggingface": ("HF_TOKEN",),
    "alibaba": ("DASHSCOPE_API_KEY",),
    "zai": ("ZHIPU_API_KEY",),
    "zhipuai": ("ZHIPU_API_KEY",),
    "moonshotai": ("MOONSHOT_API_KEY",),
    "togetherai": ("TOGETHER_API_KEY",),
    "vercel": ("AI_GATEWAY_API_KEY",),
}


def provider_variables(provider: str) -> list[str]:
    words = re.findall("[a-z0-9]+", provider.lower().removeprefix("custom_"))
    special = next((names for word, names in _BY_WORD.items() if word in words), ())
    stems = {"_".join(words), *words[:1]} - {""}
    return [*special, *(f"{stem.upper()}_{ending}" for stem in sorted(stems) for ending in _ENDINGS)]
