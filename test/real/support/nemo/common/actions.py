from nemoguardrails.actions import action


@action(is_system_action=True)
async def fragile(text: str) -> None:
    if "crash-word" in text:
        raise RuntimeError("this rail is broken")
