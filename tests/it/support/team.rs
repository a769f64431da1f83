//! One Krawl on both platforms, where person 1 is the owner.

use super::{
    FakeDiscord, FakeModel, FakeTelegram, Krawl, Protocol, Site,
    krawl::Serving,
    messenger::{Messenger, Place, Role, Shown},
};

pub struct Team {
    /// First, so that it stops before the rest.
    pub serving: Serving,
    pub krawl: Krawl,
    pub telegram: FakeTelegram,
    pub discord: FakeDiscord,
    pub site: Site,
    pub model: FakeModel,
}

impl Team {
    pub async fn start() -> Self {
        Self::start_with(|krawl, _, _| krawl.without_model()).await
    }

    pub async fn with_model() -> Self {
        Self::start_with(|krawl, _, _| krawl).await
    }

    pub async fn start_with(
        prepare: impl FnOnce(Krawl, &FakeTelegram, &FakeDiscord) -> Krawl,
    ) -> Self {
        let (telegram, discord, site, model) = tokio::join!(
            FakeTelegram::start(),
            FakeDiscord::start(),
            Site::start(),
            FakeModel::start(Protocol::OpenAi)
        );
        let krawl = Krawl::new()
            .with_telegram(&telegram)
            .with_discord(&discord)
            .with_site(&site)
            .with_model(&model);
        let krawl = prepare(
            krawl.with("KRAWL_OWNERS", "telegram:1,discord:1").with("KRAWL_CARD_PAUSE_SECONDS", 0),
            &telegram,
            &discord,
        );
        let serving = krawl.serve().await;
        discord.connected(true).await;
        Self { serving, krawl, telegram, discord, site, model }
    }

    pub fn on(&self, platform: &str) -> &dyn Messenger {
        if platform == "telegram" { &self.telegram } else { &self.discord }
    }

    /// Group 10, where the owner is a member, 2 is an admin, and 3 and 4 are members.
    pub async fn group(&self, platform: &str) -> (&dyn Messenger, Place) {
        let chat = self.on(platform);
        chat.add_bot(10, 1);
        chat.next().await.has("I save the links that are posted here");
        for (person, role) in
            [(1, Role::Member), (2, Role::Admin), (3, Role::Member), (4, Role::Member)]
        {
            chat.set_role(10, person, role);
        }
        (chat, Place::Group(10, 0))
    }

    /// Waits until all that was sent on a platform has been dealt with, and returns the replies.
    pub async fn settle(&self, chat: &dyn Messenger) -> Vec<Shown> {
        // Events are taken in order, so the answer to this one comes after the others are stored.
        chat.order(Place::Private(1), 1, "/save");
        let mut replies = Vec::new();
        loop {
            match chat.next().await {
                last if last.place == Place::Private(1)
                    && last.text.contains("after the command") =>
                {
                    break;
                }
                reply => replies.push(reply),
            }
        }
        while self
            .krawl
            .sql("SELECT FROM graphile_worker._private_jobs WHERE run_at <= now()")
            .await
            > 0
        {}
        replies.extend(std::iter::from_fn(|| chat.unread()));
        replies
    }

    pub async fn expect_silence(&self, chat: &dyn Messenger) {
        let replies = self.settle(chat).await;
        assert!(replies.is_empty(), "{replies:#?}");
    }
}
