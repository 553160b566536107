"""Whether a message can go as it is shown. This is asked when it is sent, and again when it is about to leave."""

import os
from collections.abc import Sequence

from ..conversation.parts import Access, Attachment
from ..conversation.routing import is_command
from ..errors import Refusal
from .member import Member


def check_attachments(attachments: Sequence[Attachment], access: Access) -> None:
    for attachment in attachments:
        label = attachment.label
        if not attachment.fits(access):
            raise Refusal(f'{label} cannot be sent with kernel="{access}". Remove it from the message.')
        if attachment.left_out:
            raise Refusal(f"What {label} held is not on this machine. Remove it from the message, and attach it again.")
        if attachment.upload and not os.path.exists(attachment.upload):
            raise Refusal(
                f"The copy of {label} was deleted when the kernel ended. Remove it, and attach the file again."
            )


def check_recipient(member: Member, text: str, attachments: Sequence[Attachment]) -> None:
    if attachments and takes_as_command(member, text):
        raise Refusal("A slash command goes alone. Remove the attachments, or send them in a message of their own.")
    for attachment in attachments:
        if attachment.image and member.session and not member.session.info.takes_images:
            raise Refusal(f"{member.name} takes no images. Remove {attachment.label}, or ask another persona.")


def takes_as_command(member: Member, text: str) -> bool:
    return is_command(text, [command.name for command in member.config.commands])
