"""Checks what the scripted agents were sent against the ACP schema, as the SDK publishes it."""

from acp import schema

REQUESTS = {
    "initialize": schema.InitializeRequest,
    "authenticate": schema.AuthenticateRequest,
    "session/new": schema.NewSessionRequest,
    "session/load": schema.LoadSessionRequest,
    "session/resume": schema.ResumeSessionRequest,
    "session/list": schema.ListSessionsRequest,
    "session/close": schema.CloseSessionRequest,
    "session/delete": schema.DeleteSessionRequest,
    "session/fork": schema.ForkSessionRequest,
    "_session/steering": schema.PromptRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
    "$/cancel_request": schema.CancelRequestNotification,
    "session/set_mode": schema.SetSessionModeRequest,
}
# A log line, a dropped call, and Codex's and Goose's own.
OUTSIDE_THE_SCHEMA = ("start", "session/set_model", "_session/goal", "_goose/unstable/session/steer")


def shape_of(entry):
    method, result = entry.get("method"), entry.get("result") or {}
    if method == "session/set_config_option":
        switch = isinstance(entry["params"]["value"], bool)
        return schema.SetSessionConfigOptionBooleanRequest if switch else schema.SetSessionConfigOptionSelectRequest
    if method:
        return REQUESTS[method]
    if "outcome" in result:
        return schema.RequestPermissionResponse
    return {
        "accept": schema.AcceptElicitationResponse,
        "decline": schema.DeclineElicitationResponse,
        "cancel": schema.CancelElicitationResponse,
    }[result["action"]]


def check_against_schema(log):
    """A field that the schema does not know would be lost on the way through it."""
    for entry in log:
        if entry.get("method") not in OUTSIDE_THE_SCHEMA and "error" not in entry:
            sent = entry.get("params", entry.get("result"))
            understood = shape_of(entry).model_validate(sent).model_dump(mode="json", by_alias=True, exclude_unset=True)
            assert understood == sent
