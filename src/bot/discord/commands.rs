//! Krawl's commands, as Discord lists them.

use serde_json::Value;
use serenity::{
    all::{
        CommandOptionType, CommandType, CreateCommand, CreateCommandOption, InstallationContext,
        InteractionContext,
    },
    http::{LightMethod, Route},
};

use super::{Discord, rest::with_json};
use crate::domain::{Command, Language};

const CHINESE_LOCALES: [&str; 2] = ["zh-CN", "zh-TW"];

impl Discord {
    /// Mentions and buttons work without them.
    pub(super) async fn register_commands(&self) {
        let [usual, chinese] = [Language::English, Language::Chinese]
            .map(|language| self.config.language.unwrap_or(language));
        let option = |kind, name: &str, key: &str| {
            let option = CreateCommandOption::new(kind, name, usual.say(key));
            CHINESE_LOCALES.iter().fold(option, |option, locale| {
                option.description_localized(*locale, chinese.say(key))
            })
        };
        let slash = |command: Command| {
            let key = format!("command-{command}");
            let words = command.takes_words().then(|| {
                option(CommandOptionType::String, "text", &format!("argument-{command}"))
                    .required(matches!(command, Command::Ask | Command::Search))
            });
            let file = (command == Command::Save)
                .then(|| option(CommandOptionType::Attachment, "file", "argument-file"));
            let listed = CreateCommand::new(command.to_string())
                .description(usual.say(&key))
                .set_options(words.into_iter().chain(file).collect());
            CHINESE_LOCALES.iter().fold(listed, |listed, locale| {
                listed.description_localized(*locale, chinese.say(&key))
            })
        };
        let menu = CreateCommand::new(usual.say("menu-save")).kind(CommandType::Message);
        let menu = CHINESE_LOCALES
            .iter()
            .fold(menu, |menu, locale| menu.name_localized(*locale, chinese.say("menu-save")));
        // Not in other people's direct messages, where a private chat's reply would have more readers.
        let placed = |command: CreateCommand| {
            command
                .integration_types(vec![InstallationContext::Guild])
                .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm])
        };
        let commands: Vec<CreateCommand> =
            Command::all().map(slash).chain([menu]).map(placed).collect();
        let request = with_json(
            LightMethod::Put,
            Route::Commands { application_id: self.application.id },
            &commands,
        );
        if let Err(error) = self.rest.call::<Value>(request).await {
            tracing::warn!(%error, "Discord's slash commands were not set");
        }
    }
}
