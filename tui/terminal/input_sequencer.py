"""Delivers keys and clicks to the app one at a time.

Textual routes a key by the focus at the time of its arrival. Over SSH several arrive together, and the later ones
would miss the field or dialog that the first one opens. Likewise a double click would close a dialog twice.
"""

import asyncio
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.message import Message
from textual.message_pump import MessagePump

_DRAIN_TIMEOUT_SECONDS = 0.25
"""A widget that is being removed never runs its callbacks."""


class InputSequencer:
    def __init__(self, app: App[Any]) -> None:
        """Deliver to `app`. This must be called on its event loop."""
        self._app = app
        self._events: asyncio.Queue[Message] = asyncio.Queue()
        self._task = asyncio.create_task(self._deliver_events())

    def enqueue_event(self, event: Message) -> None:
        """Deliver `event` once those before it have been handled."""
        self._events.put_nowait(event)

    async def _deliver_events(self) -> None:
        while True:
            event = await self._events.get()
            route = self._get_route(event)
            self._app.post_message(event)
            if isinstance(event, events.Key | events.Paste | events.MouseUp):
                await self._drain_queues([self._app, *route, self._app])
                while route != (route := self._get_route()):  # A new screen or tab may move the focus again.
                    await self._drain_queues([*route, self._app])

    def _get_route(self, event: Message | None = None) -> list[MessagePump]:
        """Return the nodes through which `event` bubbles: from the widget clicked, or else the focused one."""
        if not (screens := self._app.screen_stack):
            return []
        target = screens[-1].focused or screens[-1]
        if isinstance(event, events.MouseUp):
            with suppress(NoWidget):
                target = screens[-1].get_widget_at(event.x, event.y)[0]
        return [*target.ancestors_with_self]

    async def _drain_queues(self, pumps: list[MessagePump]) -> None:
        for pump in pumps:
            drained = asyncio.Event()
            if pump.call_later(drained.set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(drained.wait(), _DRAIN_TIMEOUT_SECONDS if pump is not self._app else None)
