//! One suite of conversations, each held on Telegram and on Discord.

use serde_json::json;

use crate::support::{
    RECORDING, Say, Team, eventually,
    files::PICTURE,
    messenger::{
        Place::{Group, Private},
        Post, Role,
    },
    telegram,
};

pub const BREAD: &str = "Feed the starter twice a day.\nBake at 250 degrees with steam.";
pub const CAKE: &str = "Whisk four eggs with sugar.\nFold in the flour gently.";

macro_rules! on_both {
    ($($conversation:ident),* $(,)?) => {$(
        mod $conversation {
            #[tokio::test]
            async fn telegram() {
                super::$conversation("telegram").await;
            }

            #[tokio::test]
            async fn discord() {
                super::$conversation("discord").await;
            }
        }
    )*};
}

on_both!(
    links_are_saved_and_talk_is_not,
    only_safe_links_are_opened_unasked,
    forwards_files_and_edits_are_saved,
    owners_let_people_and_groups_in,
    members_change_their_own_and_admins_any,
    members_search_in_private_until_they_leave,
    replies_stay_in_their_topic_and_arrive_whole,
    settings_shape_saving_and_summaries,
    digests_come_on_request_and_on_schedule,
    a_budget_stops_spending_and_loses_nothing,
    a_flood_of_links_delays_nobody_else,
);

/// Returns the team, with every call that its platforms got.
pub async fn links_are_saved_and_talk_is_not(platform: &str) -> Team {
    let team = Team::start_with(|krawl, _, _| krawl.with("KRAWL_LOG", "krawl=debug")).await;
    let (chat, hall) = team.group(platform).await;
    let link = team.site.article("/bread", "Bread @everyone", BREAD);
    team.model.script([
        Say::summary("How to bake.", json!([])),
        Say::text("At 250 degrees [1]."),
        Say::text("Twice a day [1]."),
    ]);

    chat.post(hall, 4, "Is anyone free for lunch? GOSSIP");
    let card = chat.share(hall, 3, &format!("GOSSIP {link}")).await;
    assert_eq!(card.text, "Bread @everyone\nHow to bake.\nShared by Three · 12 words");
    chat.share(hall, 4, &link).await.has("Three shared it first, on 20");

    let answer = chat.ask(hall, 4, "how hot do I bake?").await;
    assert!(answer.has("At 250 degrees [1].").links[0].starts_with(&link));
    chat.answer(2, &answer, "and how often is the starter fed?").await.has("Twice a day [1].");
    let whole = chat.click(4, &card, "More").await;
    assert_eq!(whole.has("#studio_light").has("Shared by Three · Item 1").id, card.id);
    let file = chat.click(4, &whole, "Full text").await;
    assert_eq!(file.has("with steam").file_name.as_deref(), Some("Bread everyone.txt"));
    chat.command(hall, 4, "/recent").await.has("1. Bread").has("Three");
    assert!(chat.click(4, &whole, "Delete").await.is_aside);

    assert!(team.model.take().iter().all(|request| !request.has("GOSSIP")));
    let everything =
        "SELECT FROM (SELECT items::text FROM items UNION ALL SELECT exchanges::text FROM exchanges
        UNION ALL SELECT turns::text FROM turns) AS rows (row) WHERE row LIKE '%GOSSIP%'";
    assert_eq!(team.krawl.sql(everything).await, 0);
    for secret in ["GOSSIP", telegram::TOKEN, crate::support::discord::TOKEN, "/bread"] {
        assert!(!team.serving.log().contains(secret));
    }
    team
}

async fn only_safe_links_are_opened_unasked(platform: &str) {
    let team = Team::start().await;
    let (chat, hall) = team.group(platform).await;
    let signed = team.site.article("/report", "Report", BREAD) + "?token=abc";
    for text in [
        &signed,
        &team.site.url("/login"),
        &team.site.url("/invite/abc"),
        &format!("别保存 {}", team.site.url("/a")),
    ] {
        chat.post(hall, 3, text);
    }
    let asked_for = chat.post(hall, 3, &signed);
    team.expect_silence(chat).await;
    assert_eq!(team.site.requests().len(), 0);

    chat.send(hall, 4, Post { mentions_bot: true, replies_to: Some(asked_for), ..Post::default() });
    chat.next().await.has("Report").has("Shared by Four");
}

async fn forwards_files_and_edits_are_saved(platform: &str) {
    let team = Team::with_model().await;
    team.model.otherwise(|request| match request.has("image_url") {
        true => Say::text("A plan of the studio."),
        false => Say::summary("Summed up.", json!([])),
    });
    let (chat, hall) = team.group(platform).await;
    let (bread, cake) =
        (team.site.article("/bread", "Bread", BREAD), team.site.article("/cake", "Cake", CAKE));
    for place in [hall, Private(1)] {
        chat.send(place, 1, Post { forwards: Some(&bread), ..Post::default() });
        assert_eq!(chat.next().await.lacks("Already").links[0], bread);
    }

    // A voice note is talk, unless it is for the bot.
    chat.send(hall, 3, Post { voice: Some(RECORDING), ..Post::default() });
    team.expect_silence(chat).await;
    let voice =
        chat.send(hall, 3, Post { voice: Some(RECORDING), mentions_bot: true, ..Post::default() });
    chat.next().await.has("Recording 20").has("From speech recognition");
    assert_eq!(chat.reactions(voice), ["👀"]);
    team.model.take();
    chat.send(
        hall,
        3,
        Post { pictures: &[PICTURE, PICTURE, PICTURE], mentions_bot: true, ..Post::default() },
    );
    chat.next().await.has("From pictures");
    let pictures: usize = team
        .model
        .take()
        .iter()
        .map(|request| request.0.to_string().matches("base64,").count())
        .sum();
    assert_eq!(pictures, 3);

    let message = chat.post(hall, 4, &bread);
    chat.next().await.has("Already saved");
    chat.edit(message, &format!("typo mended {bread}"));
    team.expect_silence(chat).await;
    chat.edit(message, &format!("{bread} and {cake}"));
    chat.next().await.has("Cake").has("Shared by Four");
    team.expect_silence(chat).await;
}

async fn owners_let_people_and_groups_in(platform: &str) {
    let team = Team::start().await;
    let (chat, link) = (team.on(platform), team.site.article("/bread", "Bread", BREAD));
    chat.add_bot(20, 5);
    chat.next()
        .await
        .has("has not been approved")
        .has(&format!("/approve {}", chat.account(Group(20, 0))));
    chat.post(Group(20, 0), 5, &link);
    chat.send(Group(20, 0), 5, Post { text: &link, mentions_bot: true, ..Post::default() });
    chat.share(Private(5), 5, &link).await.has("private bot");
    team.expect_silence(chat).await;
    assert_eq!((team.site.requests().len(), team.krawl.sql("SELECT FROM accounts").await), (0, 2));

    chat.set_role(20, 1, Role::Member);
    chat.command(Group(20, 0), 1, "/approve").await.has("I save the links");
    chat.share(Group(20, 0), 5, &link).await.has("Bread");
    chat.command(Group(20, 0), 5, "/revoke").await.has("Only the bot's owners");
    chat.command(Group(20, 0), 1, "/invite").await.has("private chat");
    chat.command(Group(20, 0), 1, "/revoke").await.has("no longer");
    chat.post(Group(20, 0), 5, &link);
    team.expect_silence(chat).await;

    let invitation = chat.command(Private(1), 1, "/invite").await;
    chat.command(Private(6), 6, invitation.last_line()).await.has("Send me a link");
    chat.command(Private(7), 7, invitation.last_line()).await.has("used or expired");
    chat.command(Private(6), 6, "/invite").await.has("Only the bot's owners");
    chat.add_bot(30, 6);
    chat.next().await.has("I save the links");
    let six = chat.account(Private(6));
    chat.command(Private(1), 1, "/people")
        .await
        .has(&format!("{six} Six @six · invited"))
        .has("Team 20 · shut out");
    chat.command(Private(1), 1, &format!("/revoke {six}")).await.has("shut out");
    chat.share(Private(6), 6, &link).await.has("saving takes an invitation");
    chat.command(Private(1), 1, &format!("/revoke {}", chat.account(Private(1))))
        .await
        .has("is an owner");
}

async fn members_change_their_own_and_admins_any(platform: &str) {
    let team = Team::start().await;
    let (chat, hall) = team.group(platform).await;
    let bread = chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    let cake = chat.share(hall, 3, &team.site.article("/cake", "Cake", CAKE)).await;
    for command in ["/delete 1", "/rename 1 Mine", "/tag 1 mine"] {
        chat.command(hall, 4, command).await.has("Only the person who shared item 1, or an admin");
    }
    for command in
        ["/settings language zh", "/glossary a = b", "/digest daily", "/link", "/erase 3"]
    {
        chat.command(hall, 4, command).await.has("Only the group's admins");
    }
    chat.command(hall, 4, "/note 1 tasty").await.has("Note: tasty");

    let question = chat.click(3, &bread, "Delete").await;
    assert!(chat.click(4, &question, "Delete").await.has("Only the person").is_aside);
    let deleted = chat.click(3, &question, "Delete").await;
    chat.click(4, &deleted, "Undo").await.has("no deleted item");
    chat.set_role(10, 3, Role::Gone);
    chat.click(3, &deleted, "Undo").await.has("Only this group's members");
    chat.command(hall, 3, "/recent").await.has("Only this group's members");
    chat.command(hall, 2, "/rename Mine").await.has("Which item?");
    chat.click(2, &deleted, "Undo").await.has("Bread");
    let question = chat.click(2, &cake, "Delete").await;
    chat.click(2, &question, "Delete").await.has("Deleted “Cake”");

    // One person's open prompt is not answered by another.
    let prompt = chat.command(hall, 2, "/rename 1").await;
    chat.answer(4, &prompt, "steam").await.has("250 degrees");
    chat.answer(2, &prompt, "Sourdough").await.has("Sourdough").has("Replaced: Bread");

    chat.share(Private(1), 1, &team.site.url("/cake")).await.has("Cake");
    let stalled = team.site.stall().await;
    chat.post(hall, 4, &team.site.article("/late", "Late", "It was on its way."));
    eventually("the fetch", || (team.site.hits("/late") == 1).then_some(())).await;
    let warning = chat.command(hall, 2, "/erase").await;
    chat.command(hall, 2, warning.has("cannot be undone").last_line()).await.has("erased");
    drop(stalled);
    chat.next().await.has("erased meanwhile");
    chat.command(hall, 2, "/undo").await.has("no deleted item");
    assert_eq!(team.krawl.sql("SELECT FROM items UNION ALL SELECT FROM exchanges WHERE answered LIKE '%Sourdough%'").await, 1);
    chat.share(hall, 4, &team.site.url("/bread")).await.lacks("Already");
}

async fn members_search_in_private_until_they_leave(platform: &str) {
    let team = Team::start().await;
    let (chat, hall) = team.group(platform).await;
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.share(Private(1), 1, &team.site.article("/cake", "Cake", CAKE)).await;
    chat.ask(hall, 1, "how many eggs do I whisk?").await.lacks("Cake");
    chat.command(Private(1), 1, "/recent").await.has("Cake").lacks("Bread");

    for person in [1, 4] {
        chat.share(Private(person), person, "how hot do I bake?").await.has("250 degrees");
        chat.command(Private(person), person, "/note 1 private thought")
            .await
            .has("saved in another chat");
        chat.set_role(10, person, Role::Gone);
        chat.command(Private(person), person, "/search bake at 250 degrees").await.lacks("Bread");
    }
}

async fn replies_stay_in_their_topic_and_arrive_whole(platform: &str) {
    let team = Team::with_model().await;
    let (chat, _) = team.group(platform).await;
    let stalled = team.site.stall().await;
    let link = team.site.article("/bread", "Bread", BREAD);
    chat.post(Group(10, 7), 3, &link);
    assert_eq!(chat.command(Group(10, 8), 3, "/recent").await.place, Group(10, 8));
    team.model.script([Say::summary("How to bake.", json!([]))]);
    drop(stalled);
    assert_eq!(chat.next().await.has("Bread").place, Group(10, 7));

    let (prose, code) = ("布光🎬 **a<b** ".repeat(500), "if a < b && c {}\n".repeat(300));
    team.model.script([Say::text(format!("{prose}\n\n```\n{code}```\nTHE END [1]"))]);
    chat.throttle();
    let mut parts = vec![chat.command(Group(10, 8), 4, "/ask how hot do I bake?").await];
    parts.extend(team.settle(chat).await);
    // The first part may be the message that showed progress, which is read last of all.
    parts.sort_by_key(|part| part.id);
    assert!(
        parts.iter().all(|part| part.place == Group(10, 8))
            && parts.last().unwrap().links[0].starts_with(&link)
    );
    let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '*', "");
    let whole: String = parts.iter().map(|part| squeezed(&part.text)).collect();
    assert!(whole.starts_with(&squeezed(&format!("{prose}{code}THE END [1]"))), "{whole}");
}

async fn settings_shape_saving_and_summaries(platform: &str) {
    let team = Team::with_model().await;
    team.model.otherwise(|_| Say::summary("怎样烤面包。", json!([])));
    let (chat, hall) = team.group(platform).await;
    let settings = chat.command(hall, 4, "/settings").await;
    assert!(chat.click(4, &settings, "Summaries: brief").await.is_aside);
    let settings = chat.click(2, &settings, "Summaries: brief").await;
    let settings = chat.click(2, &settings, "Language: 中文").await;
    chat.command(hall, 2, "/settings 分类 烘焙，灯光").await.has("分类：烘焙, 灯光");
    chat.command(hall, 2, "/settings zone Mars").await.has("设置没有改变");

    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD))
        .await
        .has("怎样烤面包。\nThree 分享");
    let [request] = team.model.take().try_into().ok().unwrap();
    assert!(["Chinese", "briefer", "烘焙"].iter().all(|part| request.has(part)));

    let settings = chat.click(2, &settings, "回执：只用表情").await;
    let posted = chat.post(hall, 3, &team.site.article("/cake", "Cake", CAKE));
    team.expect_silence(chat).await;
    assert_eq!(chat.reactions(posted), ["👌"]);
    chat.share(hall, 3, &team.site.url("/gone")).await.has("未保存");

    chat.click(2, &settings, "保存：只在要求时").await;
    let link = team.site.article("/pie", "Pie", "Chill the butter first.");
    chat.post(hall, 3, &link);
    team.expect_silence(chat).await;
    assert_eq!(team.site.hits("/pie"), 0);
    chat.command(hall, 3, &format!("/save {link} for episode 3")).await.has("备注：for episode 3");
}

async fn digests_come_on_request_and_on_schedule(platform: &str) {
    let team = Team::with_model().await;
    team.model.otherwise(|_| Say::summary("Summed up.", json!([])));
    let (chat, hall) = team.group(platform).await;
    chat.command(hall, 3, "/digest today").await.has("Nothing was saved today");
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    chat.share(hall, 4, &team.site.article("/cake", "Cake", CAKE)).await;
    let digest = "Four (1) · Three (1)\n\nphotography\n• Cake · Four\n• Bread · Three";
    chat.command(hall, 3, "/digest").await.has("2 items saved since").has(digest);
    chat.command(hall, 3, "/tags").await.has("#studio_light (2)");

    chat.command(hall, 2, "/settings zone asia/shanghai").await;
    chat.command(Group(10, 7), 2, "/digest monday 9:00")
        .await
        .has("every Monday at 09:00")
        .has("Asia/Shanghai");
    team.krawl.sql("UPDATE digests SET sent_at = now() - interval '8 days'").await;
    assert_eq!(chat.next().await.has(digest).place, Group(10, 7));

    let blocked = team.site.respond("/blocked", || {
        axum::response::IntoResponse::into_response(axum::http::StatusCode::FORBIDDEN)
    });
    chat.share(hall, 3, &blocked).await.has("No text yet");
    team.expect_silence(chat).await;
    chat.command(Group(10, 7), 4, "/status")
        .await
        .has("Saved: 3 · Waiting: 0 · Failed: 1")
        .has("wants a login")
        .has("every Monday");
    chat.command(Group(10, 7), 2, "/digest off").await.has("No more digests");
}

async fn a_budget_stops_spending_and_loses_nothing(platform: &str) {
    let team = Team::start_with(|krawl, _, _| {
        krawl.with("KRAWL_DAILY_TOKENS", 10).with("KRAWL_DAILY_AUDIO_MINUTES", 0)
    })
    .await;
    team.model.otherwise(|_| Say::summary("Summed up.", json!([])));
    let (chat, hall) = team.group(platform).await;
    chat.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await.has("Summed up.");
    team.expect_silence(chat).await;
    chat.share(hall, 3, &team.site.article("/cake", "Cake", CAKE)).await.has("Whisk four eggs");
    for place in [hall, Private(4)] {
        chat.ask(place, 4, "how hot do I bake?").await.has("250 degrees").has("used its 10 tokens");
    }
    assert_eq!(team.model.take().len(), 1);
    let held = chat.share(hall, 3, &team.site.file("/talk.ogg", "audio/ogg", RECORDING)).await;

    chat.command(hall, 2, "/settings minutes 5").await.has("Only the bot's owners");
    chat.command(Private(1), 1, "/settings 3 minutes 5").await.has("audio a day: 5");
    chat.click(3, held.has("0 minutes of audio"), "Try again").await.has("Welcome back");
    team.expect_silence(chat).await;
    chat.command(hall, 4, "/usage")
        .await
        .has("tokens, 1 min of audio")
        .has("Daily limits: 10 tokens, 5 min");
    chat.command(Private(1), 1, "/usage").await.has("Team 10 · ");
}

async fn a_flood_of_links_delays_nobody_else(platform: &str) {
    let slow = crate::support::Site::start().await;
    let team = Team::start_with(|krawl, _, _| krawl.without_model().allowing(&slow)).await;
    let (chat, hall) = team.group(platform).await;
    chat.command(hall, 2, "/settings cards reaction").await;
    let stalled = slow.stall().await;
    let page = |n| {
        slow.article(&format!("/{n}"), &format!("Page {n}"), &format!("This is about number {n}."))
    };
    let flood: Vec<i64> = (0..100).map(|n| chat.post(hall, 3, &page(n))).collect();

    chat.ask(hall, 4, &team.site.article("/bread", "Bread", BREAD)).await.has("Bread");
    chat.ask(hall, 4, "how hot do I bake?").await.has("250 degrees");
    let question = chat.command(hall, 4, "/delete 1").await;
    chat.click(4, &question, "Delete").await.has("Deleted");
    drop(stalled);
    eventually("the flood", || {
        flood.iter().all(|message| chat.reactions(*message) == ["👌"]).then_some(())
    })
    .await;
}
