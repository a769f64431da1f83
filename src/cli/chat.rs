//! `ask` and `chat`: the bot's own turns, shown in the terminal.

use std::pin::pin;

use anyhow::Result;
use futures::StreamExt;
use serde_json::json;

use super::library::{Library, typed_lines};
use crate::{
    assistant::Asker,
    domain::{Button, Command, Event, Language, Message, Outbox, Reply, Request, Standing},
    present,
    text::{chinese::is_han, links},
};

impl Library<'_> {
    pub async fn ask(&self, question: &str) -> Result<()> {
        self.catch_up_briefly().await?;
        let ask = async |asker| self.assistant.ask(&asker, question).await;
        // A link in the question gets its card, which is not part of the one line of JSON.
        let mut cards = Vec::new();
        let answer = self.turn(None, question, ask, |card| cards.push(card)).await??;
        let Some(answer) = answer else {
            let text: Vec<String> = cards.iter().map(words_of).collect();
            self.terminal
                .print(json!({"answer": text.join("\n\n"), "citations": []}), text.join("\n\n"));
            return Ok(());
        };
        cards.into_iter().for_each(|card| self.terminal.print_rows([], card));
        let mut row = json!(answer);
        row["warning"] =
            answer.setback.as_ref().map(|setback| setback.to_json(self.terminal.language)).into();
        self.terminal.print(row, present::answer(&answer, self.language_for(question)));
        Ok(())
    }

    pub async fn chat(&self) -> Result<()> {
        let mut lines = pin!(typed_lines());
        let mut offered: Vec<Button> = Vec::new();
        self.terminal.prompt(&format!("{}\n\n> ", self.terminal.language.say("chat-greeting")));
        while let Some(line) = lines.next().await {
            if !line.is_empty() {
                let message = || {
                    Request::Message(Message {
                        links: links::find(&line),
                        words: line.clone(),
                        ..Message::default()
                    })
                };
                // A terminal has no buttons, so a label that is typed presses one.
                let pressed = std::mem::take(&mut offered)
                    .into_iter()
                    .find(|button| button.label.eq_ignore_ascii_case(&line));
                let request = pressed
                    .map(|button| Request::Press(button.action))
                    .or_else(|| {
                        Command::read(&line)
                            .map(|(command, _, words)| Request::Command(command, words.into()))
                    })
                    .unwrap_or_else(message);
                let respond =
                    async |asker| self.assistant.respond(asker, request, Vec::new()).await;
                self.turn(Some("terminal".into()), &line, respond, |reply| {
                    if let Reply::Text { buttons, .. } = &reply {
                        offered.clone_from(buttons);
                    }
                    self.terminal.print(json!({"text": words_of(&reply)}), reply)
                })
                .await?;
            }
            let labels: String =
                offered.iter().map(|button| format!("[{}] ", button.label)).collect();
            self.terminal.prompt(&format!("\n{labels}> "));
        }
        Ok(())
    }

    /// As in a chat, Chinese is answered in Chinese unless the settings fix a language.
    fn language_for(&self, words: &str) -> Language {
        let written = links::remove(words).contains(is_han).then_some(Language::Chinese);
        self.view
            .settings
            .language
            .or(self.assistant.config.language)
            .or(written)
            .unwrap_or(self.terminal.language)
    }

    async fn turn<T>(
        &self,
        conversation: Option<String>,
        words: &str,
        work: impl AsyncFnOnce(Asker) -> T,
        mut on_reply: impl FnMut(Reply),
    ) -> Result<T> {
        // The turn before may have changed the settings.
        let view = self.assistant.store.whole_library(self.view.library).await?;
        let language = view.settings.language.unwrap_or(self.language_for(words));
        let (outbox, mut events) = Outbox::open(self.meter.clone());
        let asker = Asker {
            turn: None,
            standing: Standing::operator(view),
            conversation,
            inbound: None,
            language,
            outbox,
        };
        let show = async {
            let mut progress = self.terminal.progress();
            while let Some(event) = events.recv().await {
                match event {
                    Event::Step(step) => progress.report(step),
                    Event::Reply(reply) | Event::Outage(reply) => {
                        progress = self.terminal.progress();
                        on_reply(reply);
                    }
                }
            }
        };
        Ok(tokio::join!(work(asker), show).0)
    }
}

fn words_of(reply: &Reply) -> String {
    match reply {
        Reply::Text { body, .. } => body.text(),
        Reply::File { contents, .. } => String::from_utf8_lossy(contents).into_owned(),
        Reply::Refusal(text) => text.clone(),
        Reply::Nod | Reply::Suggestions(_) => String::new(),
    }
}
