"""Syncs a customer a page at a time. The relay does the leases, limits and retries."""

PAGES = 3


def handler(message, context):
    page = int(message["breakpoint"] or 0) + 1
    print(f"Syncing page {page} of {message['id']}")
    if message["payload"].get("token") == "revoked":
        return {"verdict": "park", "reason": "the customer must log in again"}
    if page < PAGES:
        return {"verdict": "again", "breakpoint": str(page)}
    return {"verdict": "done", "breakpoint": "0"}
