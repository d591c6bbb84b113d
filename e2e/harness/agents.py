"""How each agent CLI is pointed at the scripted model, kept from calling home, and started without a terminal."""

import json
from typing import Literal

Agent = Literal["claude", "codex", "pi", "gemini"]
AGENTS: tuple[Agent, ...] = ("claude", "codex", "pi", "gemini")

# With these, each reads its prompt on stdin, may edit the project and run commands, and prints JSON lines.
# Codex gets no `-s`, which would discard a project's permission profile; trusting the project lets it write.
HEADLESS: dict[Agent, str] = {
    "claude": "-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools=Bash,Skill",
    "codex": "exec --json",
    "pi": "-p --mode json",
    "gemini": "-o stream-json -m gemini-2.5-flash --approval-mode yolo",
}


def environment(url: str) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "SCRIPTED_API_KEY": "dummy",
        "PI_OFFLINE": "1",
        "PI_TELEMETRY": "0",
        "PI_SKIP_VERSION_CHECK": "1",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def home_files(url: str) -> dict[str, str]:
    codex = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
    # pi knows a cost only for a model with prices, which are dollars for a million tokens.
    prices = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
    models = [{"id": "priced", "reasoning": True, "cost": prices}, {"id": "plain"}]
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": models}
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    return {
        ".codex/config.toml": codex,
        ".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}}),
        ".pi/agent/settings.json": json.dumps({"defaultProvider": "scripted", "defaultModel": "priced"}),
        ".gemini/settings.json": json.dumps(gemini),
    }
