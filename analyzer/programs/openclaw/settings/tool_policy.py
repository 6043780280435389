"""Which tools OpenClaw offers an agent, given its profile, its lists and its MCP servers."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Final

from analyzer.programs.contract.settings import Patch, value_at
from analyzer.programs.openclaw.settings.resolved import AgentSettings

_GROUPS: Final = {
    "fs": "ls read write edit apply_patch",
    "runtime": "exec process code_execution secrets",
    "web": "web_search web_fetch x_search",
    "memory": "memory_search memory_get",
    "sessions": "sessions sessions_* conversations_* github_identity_status github_publish agents_wait subagents"
    " session_status suggest_task dismiss_task",
    "ui": "browser screen theme dashboard terminal portal canvas show_widget",
    "messaging": "message",
    "automation": "heartbeat_respond automations gateway plugins openclaw",
    "nodes": "nodes computer mobile_ui",
    "agents": "agents_list *_goal update_plan progress_card ask_user skill_workshop",
    "media": "image view_image image_generate music_generate video_generate tts pdf",
}
"""The built-in tools of 2026.6.11 and 2026.9.6."""
_NOT_IN_GROUP_OPENCLAW: Final = "group:fs exec process canvas"
_NOT_FOR_CODING: Final = "browser canvas show_widget message heartbeat_respond openclaw group:nodes agents_list tts pdf"
_PROFILES: Final = {
    "minimal": "session_status gateway",
    "messaging": "secrets sessions sessions_* conversations_* subagents session_status theme message gateway ask_user"
    " bundle-mcp",
}
_ALIASES: Final = {"bash": "exec", "apply-patch": "apply_patch", "cron": "automations"}
_MCP_TOOLS_OBEY_LISTS: Final = (2026, 4, 24)
_SERVERS_HAVE_SWITCHES: Final = (2026, 6, 1)

SEARCH_TOOLS: Final = ("tool_search", "tool_search_code")
_RUNTIME_TOOLS: Final = (*SEARCH_TOOLS, "tool_describe", "tool_call", "wait")
"""The runtime adds these after the lists have been applied."""


def offers(settings: AgentSettings, tool: str, server: str) -> bool:
    """Tells whether the agent is given a tool. `server` is empty for one that is built in."""
    setup = settings.setup
    if tool in _RUNTIME_TOOLS:
        return True
    if server and setup.version >= _SERVERS_HAVE_SWITCHES and not _serves(setup.get("mcp", "servers", server), tool):
        return False
    if server and setup.version and setup.version < _MCP_TOOLS_OBEY_LISTS:
        return True
    policies = [setup.get("tools") or {}, settings.own("tools") or {}]
    profile = policies[1].get("profile") or policies[0].get("profile")
    extras = [entry for policy in policies for entry in policy.get("alsoAllow", ())]
    if not (_in_profile(profile, tool, server) or is_listed(extras, tool, server)):
        return False
    return all(passes(policy, tool, server) for policy in policies)


def passes(policy: Patch, tool: str, server: str) -> bool:
    """Applies a pair of `allow` and `deny` lists. Deny wins, and an empty allow list allows everything."""
    allowed = not policy.get("allow") or is_listed(policy["allow"], tool, server)
    return allowed and not is_listed(policy.get("deny", ()), tool, server)


def is_listed(entries: Iterable[str], tool: str, server: str) -> bool:
    name = _canonical(tool)
    return any(_matches(_canonical(entry), name, server) for entry in entries)


def _canonical(name: str) -> str:
    name = name.strip().lower()
    return _ALIASES.get(name, name)


def _matches(entry: str, tool: str, server: str) -> bool:
    if entry == "bundle-mcp":
        return bool(server)
    if entry == "group:plugins":
        return not _is_core(tool, server)
    if entry == "group:openclaw":
        return _is_core(tool, server) and not is_listed(_NOT_IN_GROUP_OPENCLAW.split(), tool, server)
    if entry.startswith("group:"):
        return not server and is_listed(_GROUPS.get(entry.removeprefix("group:"), "").split(), tool, server)
    return fnmatchcase(tool, entry) if "*" in entry else tool == entry


@lru_cache(maxsize=1024)
def _is_core(tool: str, server: str) -> bool:
    return is_listed((f"group:{group}" for group in _GROUPS), tool, server)


def _in_profile(profile: str | None, tool: str, server: str) -> bool:
    if profile == "coding":
        return bool(server) or (_is_core(tool, server) and not is_listed(_NOT_FOR_CODING.split(), tool, server))
    return profile not in _PROFILES or is_listed(_PROFILES[profile].split(), tool, server)


def _serves(entry: Patch | None, tool: str) -> bool:
    """A server's filter names its tools without the prefix that OpenClaw gives them."""
    name = tool.partition("__")[2]
    included = value_at(entry, ("toolFilter", "include")) or ["*"]
    excluded = value_at(entry, ("toolFilter", "exclude")) or []
    return (
        value_at(entry, ("enabled",)) is not False
        and any(fnmatchcase(name, pattern) for pattern in included)
        and not any(fnmatchcase(name, pattern) for pattern in excluded)
    )
