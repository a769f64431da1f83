//! Shows a turn's events in its chat: progress in one edited message, which the reply replaces.

use std::time::Duration;

use anyhow::{Result, bail};
use tokio::{sync::mpsc::UnboundedReceiver, time::Instant};

use crate::{
    bot::{Channel, Target},
    domain::{Action, Cause, Event, Inbound, Reply, Request, RichText, Stage, Step, TurnId},
    net::Pace,
    present,
    store::{Delivered, Store},
};

/// Edits count towards a chat's rate limit.
const BETWEEN_EDITS: Duration = Duration::from_millis(1500);
/// An answer that is finished this soon is not shown in the making.
const BEFORE_PREVIEW: Duration = Duration::from_millis(500);

pub struct Delivery<'a> {
    pub channel: &'a dyn Channel,
    pub store: &'a Store,
    /// For the cards that nobody asked for, which leave a group's rate limit room for answers.
    pub pace: &'a Pace,
    pub turn: TurnId,
    pub inbound: &'a Inbound,
    pub delivered: Delivered,
    /// Whether the turn is run again if it meets an outage.
    pub may_try_again: bool,
}

impl Delivery<'_> {
    pub async fn relay(mut self, mut events: UnboundedReceiver<Event>) -> Result<()> {
        // A turn that is run again says the same things in the same order.
        let mut already_sent = self.delivered.replies_sent;
        let (mut shown, mut latest): (Option<Step>, Option<Step>) = (None, None);
        let mut next_edit = Instant::now();
        loop {
            tokio::select! {
                biased;
                () = tokio::time::sleep_until(next_edit), if latest != shown => {
                    shown.clone_from(&latest);
                    self.show(latest.as_ref()).await;
                    next_edit = Instant::now() + BETWEEN_EDITS;
                }
                event = events.recv() => match event {
                    None => return Ok(()),
                    Some(Event::Reply(_) | Event::Outage(_)) if already_sent > 0 => already_sent -= 1,
                    Some(Event::Outage(_)) if self.may_try_again => bail!(Cause::Database.with("it was lost in the middle of a turn")),
                    Some(Event::Step(_)) if already_sent > 0 || !self.shows_progress() => {}
                    Some(Event::Step(step)) => {
                        if step.stage == Stage::Answering && latest.is_none() {
                            next_edit = next_edit.max(Instant::now() + BEFORE_PREVIEW);
                        }
                        latest = Some(step);
                    }
                    Some(Event::Reply(reply) | Event::Outage(reply)) => {
                        self.send(&reply).await?;
                        (shown, latest) = (None, None);
                    }
                },
            }
        }
    }

    /// Progress that cannot be shown is not worth failing for.
    async fn show(&mut self, step: Option<&Step>) {
        let Some(step) = step else { return };
        let Some(described) = present::step(step, self.inbound.language) else { return };
        let mut body = RichText::default();
        body.plain("⏳ ").0.extend(described.0);
        body.plain(step.percent.map(|percent| format!(" {percent}%")).unwrap_or_default());
        let sent = self.channel.send(&self.target(), &body.into(), self.replacing()).await;
        if let Ok(message @ Some(_)) = sent
            && message != self.delivered.progress_message
        {
            self.delivered.progress_message = message;
            let _ = self.store.record_delivery(self.turn, self.delivered).await;
        }
    }

    fn shows_progress(&self) -> bool {
        let Inbound { is_addressed, is_broadcast, request, .. } = self.inbound;
        *is_addressed && !is_broadcast && !matches!(request, Request::Inline(_))
    }

    fn target(&self) -> Target {
        let Delivered { replies_sent, progress_message } = self.delivered;
        Target {
            is_answered: replies_sent > 0 || progress_message.is_some(),
            ..self.inbound.into()
        }
    }

    /// What follows a press takes the place of the message that was pressed.
    fn replacing(&self) -> Option<i64> {
        match self.inbound.request {
            Request::Press(Action::SendText(_)) => None,
            Request::Press(_) => self.inbound.message_id,
            _ => self.delivered.progress_message,
        }
    }

    async fn send(&mut self, reply: &Reply) -> Result<()> {
        let is_overheard =
            !self.inbound.is_addressed && matches!(self.inbound.request, Request::Message(_));
        if self.inbound.is_broadcast
            && (is_overheard || self.inbound.request == Request::Joined)
            && *reply != Reply::Nod
        {
            return Ok(());
        }
        if is_overheard && *reply != Reply::Nod {
            self.pace.wait(&self.inbound.place().to_string()).await;
        }
        let replacing = if matches!(reply, Reply::Refusal(_)) {
            self.delivered.progress_message
        } else {
            self.replacing()
        };
        self.channel.send(&self.target(), reply, replacing).await?;
        tracing::info!("replied");
        // A file cannot take the place of the progress, so the next reply does.
        let progress_message =
            self.delivered.progress_message.filter(|_| matches!(reply, Reply::File { .. }));
        self.delivered =
            Delivered { replies_sent: self.delivered.replies_sent + 1, progress_message };
        self.store.record_delivery(self.turn, self.delivered).await
    }
}
