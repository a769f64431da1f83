//! What only Discord has.

use crate::{
    groups::{BREAD, CAKE},
    support::{
        FakeDiscord, Krawl, Team,
        discord::{PRIVATE_THREAD, Readers},
        eventually,
        messenger::{
            Messenger,
            Place::{Group, Private},
            Role,
        },
    },
};

pub async fn work_without_the_content_intent() -> Team {
    let team = Team::start_with(|krawl, _, discord| {
        discord.state().has_content_intent = false;
        krawl.without_model()
    })
    .await;
    let (chat, hall) = (&team.discord, Group(10, 0));
    let greeting = &team.serving.greeting["discord"];
    assert_eq!(greeting["reads_groups"], false);
    assert!(
        greeting["link"]
            .as_str()
            .unwrap()
            .contains("authorize?client_id=43&scope=bot+applications.commands")
    );
    chat.add_bot(10, 1);
    chat.next().await.has("Message Content intent");

    let posted = chat.post(hall, 3, &team.site.article("/bread", "Bread", BREAD));
    team.expect_silence(chat).await;
    chat.save_from_menu(1, posted);
    chat.next().await.has("Bread").has("Shared by One");
    chat.save_from_menu(1, chat.post(hall, 3, "The tripod is in the blue cupboard."));
    chat.next().await.has("blue cupboard");
    chat.ask(hall, 1, "how hot do I bake?").await.has("250 degrees");
    team
}

#[tokio::test]
async fn commands_and_mentions_need_no_content_intent() {
    work_without_the_content_intent().await;
}

pub async fn catch_up() -> Team {
    let mut team = Team::start().await;
    let (chat, hall) = team.group("discord").await;
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.command(Private(1), 1, "/start").await;
    team.expect_silence(chat).await;
    team.serving.kill().await;

    let chat = &team.discord;
    chat.connected(false).await;
    (0..150).for_each(|_| _ = chat.post(hall, 4, "talk"));
    for (place, name) in [(hall, "Hall"), (Group(10, 8), "Forum"), (Private(1), "Direct")] {
        chat.post(
            place,
            1,
            &team.site.article(&format!("/{name}"), name, &format!("{CAKE} {name}")),
        );
    }
    chat.add_bot(20, 1);
    team.serving = team.krawl.serve().await;
    chat.connected(true).await;
    let mut replies = vec![chat.next().await];
    replies.extend(team.settle(chat).await);
    let mut heard: Vec<_> = replies.iter().map(|reply| (&reply.text[..4], reply.place)).collect();
    heard.sort_by_key(|(opening, _)| *opening);
    assert_eq!(
        heard,
        [("Dire", Private(1)), ("Foru", Group(10, 8)), ("Hall", hall), ("Hell", Group(20, 0))]
    );
    team
}

#[tokio::test]
async fn what_was_sent_while_the_bot_was_away_is_caught_up_once() {
    catch_up().await;
}

pub async fn keep_to_private_rooms() -> Team {
    let team = Team::start().await;
    let (chat, hall) = team.group("discord").await;
    let (staff, thread) = (Group(10, 1), Group(10, PRIVATE_THREAD));
    chat.set_role(10, 3, Role::Staff);
    team.discord.restrict(10, 1, Readers::Staff);
    team.discord.restrict(10, PRIVATE_THREAD, Readers::Only(vec![4]));
    chat.share(staff, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.share(thread, 4, &team.site.article("/cake", "Cake", CAKE)).await;
    chat.share(Group(10, 2), 4, &team.site.article("/pie", "Pie", "Chill the butter first.")).await;
    let finds = async |place, person| {
        let list = chat.command(place, person, "/recent").await;
        ["Bread", "Cake", "Pie"]
            .into_iter()
            .filter(|title| list.text.contains(title))
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (place, person, found) in [
        (hall, 2, "Pie"),
        (staff, 3, "Bread Pie"),
        (Group(10, 5), 3, "Bread Pie"),
        (thread, 4, "Cake Pie"),
        (Private(3), 3, "Bread Pie"),
        (Private(4), 4, "Cake Pie"),
        (Private(2), 2, "Bread Cake Pie"),
    ] {
        assert_eq!(finds(place, person).await, found, "{place:?}");
    }
    // A channel that becomes private takes its items with it, and shares them with its like.
    team.discord.restrict(10, 2, Readers::Staff);
    assert_eq!([finds(hall, 2).await, finds(Group(10, 2), 3).await], ["", "Bread Pie"]);
    chat.share(hall, 4, &team.site.url("/bread")).await.lacks("Already").has("Shared by Four");

    team.discord.state().is_failing = true;
    chat.command(Private(1), 1, "/search bake with steam").await.lacks("Bread");
    chat.next().await.has("I left it out");
    team
}

#[tokio::test]
async fn what_is_saved_in_a_private_room_stays_there() {
    keep_to_private_rooms().await;
}

#[tokio::test]
async fn a_reply_arrives_after_its_interaction_has_expired_and_without_embeds() {
    let team = Team::start().await;
    let (chat, hall) = team.group("discord").await;
    let stalled = team.site.stall().await;
    chat.order(hall, 3, &format!("/save {}", team.site.article("/bread", "Bread", BREAD)));
    eventually("progress", || {
        team.discord
            .state()
            .calls
            .iter()
            .any(|call| call.body.to_string().contains('⏳'))
            .then_some(())
    })
    .await;
    team.discord.expire_interactions();
    team.discord.state().refuses_embeds = true;
    drop(stalled);
    assert_eq!(chat.next().await.has("Bread").buttons.len(), 3);
}

#[tokio::test]
async fn discord_alone_is_claimed_and_a_wrong_token_is_named() {
    let discord = FakeDiscord::start().await;
    let krawl = Krawl::new().with_discord(&discord);
    let serving = krawl.serve().await;
    discord.connected(true).await;
    discord.add_bot(10, 5);
    discord.next().await.has("no owner yet");
    let claim = format!("/start {}", serving.greeting["claim_code"].as_str().unwrap());
    discord.command(Group(10, 0), 5, &claim).await.has("I save the links");
    discord.command(Private(5), 5, "/help").await.has("As an owner");

    drop(serving);
    let output = krawl.with("KRAWL_DISCORD_TOKEN", "wrong").run(&["serve"]).await;
    assert!(
        output.code == Some(1)
            && output.stderr.starts_with("krawl: Discord does not accept the bot token"),
        "{}",
        output.stderr
    );
}
