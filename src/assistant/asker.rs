//! Who is asking, and where the replies go.

use crate::{
    domain::{
        Answer, Cause, Failure, Inbound, ItemId, Language, Outbox, Standing, Trust, TurnId, View,
    },
    present,
};

pub struct Asker {
    pub turn: Option<TurnId>,
    pub standing: Standing,
    /// `None` for a question that stands alone, with no history before or after it.
    pub conversation: Option<String>,
    /// `None` in the terminal.
    pub inbound: Option<Inbound>,
    pub language: Language,
    pub outbox: Outbox,
}

impl Asker {
    pub(super) fn view(&self) -> &View {
        &self.standing.view
    }

    /// What lists and counts cover. Someone with a library of their own expects only that.
    pub(super) fn overview(&self) -> View {
        if self.is_in_group() || self.standing.trust == Trust::Guest {
            self.view().clone()
        } else {
            self.view().own_part()
        }
    }

    pub(super) fn is_in_group(&self) -> bool {
        self.inbound.as_ref().is_some_and(|inbound| inbound.chat.group.is_some())
    }

    pub(super) fn require(&self, trust: Trust) -> Result<(), Failure> {
        let cause = if trust == Trust::Owner { Cause::OwnersOnly } else { Cause::NotAdmitted };
        let account = self.inbound.as_ref().map(|inbound| inbound.sender.to_string());
        (self.standing.trust >= trust).then_some(()).ok_or(cause.with(account.unwrap_or_default()))
    }

    /// Anyone may in a group that is approved, and in private only those who are invited.
    pub fn may_save(&self) -> Result<(), Failure> {
        if self.is_in_group() { Ok(()) } else { self.require(Trust::Admitted) }
    }

    /// The item whose card they reply to.
    pub(super) fn about(&self) -> Option<ItemId> {
        self.inbound.as_ref()?.about
    }

    /// The key under which they are asked for the words of an edit.
    pub(super) fn speaker(&self) -> Option<String> {
        self.inbound.as_ref().map(Inbound::speaker).or(self.conversation.clone())
    }

    /// Why links that are posted here are not seen, and the remedy.
    pub(super) fn deafness(&self) -> Option<String> {
        let platform = self.inbound.as_ref().filter(|_| self.standing.is_deaf)?.chat.platform;
        Some(self.language.say(&format!("deaf-{platform}")))
    }

    pub(super) fn welcome(&self) {
        let key = match self.standing.trust {
            _ if self.is_in_group() => "welcome-group",
            Trust::Guest => "welcome-guest",
            _ => "welcome",
        };
        let paragraphs: Vec<String> =
            [self.language.say(key)].into_iter().chain(self.deafness()).collect();
        self.outbox.reply(paragraphs.join("\n\n"));
    }

    pub(super) fn tell(&self, answer: Option<Answer>) {
        if let Some(answer) = answer {
            self.outbox.reply(present::answer(&answer, self.language));
            self.admit_gaps();
        }
    }

    /// A search that left shelves out must not pass for a whole one.
    pub(super) fn admit_gaps(&self) {
        if self.standing.is_partial {
            self.outbox.reply(self.language.say("view-is-partial"));
        }
    }
}
