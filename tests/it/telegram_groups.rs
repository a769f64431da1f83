//! What only Telegram's groups have.

use serde_json::json;

use crate::{
    groups::{BREAD, CAKE},
    support::{
        Team, eventually,
        messenger::{
            Messenger,
            Place::{Group, Private},
            Role,
        },
    },
};

#[tokio::test]
async fn privacy_mode_is_explained_until_it_is_mended() {
    let team = Team::start_with(|krawl, telegram, _| {
        telegram.state().is_in_privacy_mode = true;
        krawl.without_model()
    })
    .await;
    let (chat, hall, link) =
        (&team.telegram, Group(10, 0), team.site.article("/bread", "Bread", BREAD));
    assert_eq!(team.serving.greeting["telegram"]["reads_groups"], false);
    chat.add_bot(10, 1);
    chat.next().await.has("privacy mode").has("make me an admin");
    chat.post(hall, 1, &link);
    chat.command(hall, 1, "/status").await.has("Saved: 0").has("privacy mode");

    chat.set_role(10, 42, Role::Admin);
    chat.share(hall, 1, &link).await.has("Bread");
    chat.command(hall, 1, "/status").await.lacks("privacy mode");
}

#[tokio::test]
async fn library_roles_and_waiting_work_follow_an_upgrade() {
    let team = Team::start().await;
    let (chat, hall) = team.group("telegram").await;
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    let stalled = team.site.stall().await;
    chat.post(hall, 4, &team.site.article("/cake", "Cake", CAKE));
    eventually("the fetch", || (team.site.hits("/cake") == 1).then_some(())).await;
    team.telegram.upgrade(10, 10011);
    team.telegram.upgrade(10, 10011);

    let hall = Group(10011, 0);
    chat.ask(hall, 4, "how hot do I bake?").await.has("250 degrees");
    drop(stalled);
    assert_eq!(chat.next().await.has("Cake").place, hall);
    chat.command(hall, 4, "/delete 1").await.has("Only the person");
    chat.command(hall, 2, "/delete 1").await.has("Delete “Bread”?");
    chat.share(Private(3), 3, "how many eggs do I whisk?").await.has("four eggs");
}

#[tokio::test]
async fn anonymous_admins_are_admins_and_other_channels_are_not() {
    let team = Team::start().await;
    let (chat, hall) = team.group("telegram").await;
    let post_as = async |sender: i64, text: &str| {
        let mut fields = team.telegram.in_place(hall);
        fields["from"] = json!({"id": 1_087_968_824, "is_bot": true, "first_name": "Group"});
        (fields["sender_chat"], fields["text"]) =
            (team.telegram.in_place(Group(sender, 0))["chat"].take(), json!(text));
        team.telegram.deliver(1, fields);
        chat.next().await
    };
    post_as(10, &team.site.article("/bread", "Bread", BREAD)).await.has("Shared by Team 10");
    post_as(77, "/recent").await.has("Only this group's members");
    post_as(10, "/revoke").await.has("Only the bot's owners");
    post_as(10, "/settings language zh").await.has("语言：中文");
}

#[tokio::test]
async fn a_channels_posts_are_saved_with_no_word_to_its_subscribers() {
    let team = Team::start().await;
    let chat = &team.telegram;
    chat.command(Private(1), 1, "/approve telegram:-50").await.has("can now use");
    let channel = json!({"id": -50, "type": "channel", "title": "News"});
    for (id, link) in
        [(1, team.site.article("/bread", "Bread", BREAD)), (2, team.site.url("/gone"))]
    {
        chat.state().push("channel_post", json!({"message_id": id, "date": 1, "chat": channel, "sender_chat": channel, "text": link}));
    }
    team.expect_silence(chat).await;
    assert_eq!([1, 2].map(|post| chat.reactions(post).len()), [1, 0]);
    chat.set_role(50, 5, Role::Member);
    chat.share(Private(5), 5, "how hot do I bake?").await.has("250 degrees");
}

#[tokio::test]
async fn inline_search_is_personal() {
    let team = Team::start().await;
    let (chat, hall) = team.group("telegram").await;
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.share(
        Private(1),
        1,
        &format!("a private thought {}", team.site.article("/cake", "Cake", CAKE)),
    )
    .await;
    for (person, words, finds_cake) in [
        (1, "whisk eggs", true),
        (1, "", true),
        (1, "bake with steam", false),
        (3, "whisk eggs", false),
        (9, "whisk", false),
    ] {
        team.telegram.search_inline(person, words);
        let found = chat.next().await;
        assert_eq!(
            found.lacks("Bread").lacks("private").text.contains("Cake"),
            finds_cake,
            "{person} {words}"
        );
    }
}
