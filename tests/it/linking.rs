//! One library on both platforms.

use crate::{
    groups::{BREAD, CAKE},
    support::{
        Client, Team,
        discord::Readers,
        messenger::{
            Messenger,
            Place::{self, Group, Private},
        },
    },
};

/// Offers on Telegram, and takes on Discord.
pub async fn link(team: &Team, place: Place, person: i64) {
    let (telegram, discord) = (&team.telegram, &team.discord);
    let offer = telegram.command(place, person, "/link").await;
    let question = discord.command(place, person, offer.last_line()).await;
    discord.click(person, &question, "Link").await.has("Now confirm on the side");
    let question = telegram.next().await;
    telegram.click(person, &question, "Link").await.has("Linked");
    discord.next().await.has("Linked");
}

#[tokio::test]
async fn a_group_and_a_server_share_what_is_not_private_until_they_part() {
    let team = Team::start().await;
    let ((telegram, hall), (discord, _)) =
        (team.group("telegram").await, team.group("discord").await);
    team.discord.restrict(10, 1, Readers::Staff);
    telegram.share(hall, 3, &team.site.article("/bread", "Bread", BREAD)).await;
    discord.share(hall, 4, &team.site.article("/cake", "Cake", CAKE)).await;
    discord
        .share(Group(10, 1), 2, &team.site.article("/pie", "Pie", "Chill the butter first."))
        .await;

    let token = team.krawl.row(&["tokens", "new", "script", "--library", "4"]).await;
    link(&team, hall, 2).await;
    for (chat, place) in [(telegram, hall), (discord, hall), (telegram, Private(4))] {
        chat.command(place, 4, "/recent").await.has("Bread").has("Cake").lacks("Pie");
    }
    discord.share(hall, 4, &team.site.url("/bread")).await.has("Three shared it first");
    discord.command(hall, 2, "/unlink").await.has("Unlinked");
    telegram.command(hall, 4, "/recent").await.has("Bread").lacks("Cake");
    discord.command(hall, 4, "/recent").await.has("Cake").lacks("Bread");
    let listed = Client::stranger(&team.serving)
        .with_token(token["token"].as_str().unwrap())
        .get("/api/v1/items")
        .await;
    assert!(listed.contains("Cake") && !listed.contains("Bread"));
}

#[tokio::test]
async fn a_code_does_nothing_until_both_sides_confirm() {
    let team = Team::start().await;
    let ((telegram, hall), (discord, _)) =
        (team.group("telegram").await, team.group("discord").await);
    telegram.command(Private(1), 1, "/invite telegram:5").await;
    telegram.share(Private(5), 5, &team.site.article("/bread", "Bread", BREAD)).await;
    let offer = telegram.command(Private(5), 5, "/link").await;
    discord.command(hall, 2, offer.last_line()).await.has("A link joins");
    telegram.command(Private(1), 1, offer.last_line()).await.has("A link joins");

    // Someone else has seen the code.
    let theirs = discord.command(Private(6), 6, offer.last_line()).await;
    for _ in 0..2 {
        discord.click(6, &theirs, "Link").await.has("Now confirm");
    }
    telegram.next().await;
    let question = telegram.next().await;
    discord.command(Private(6), 6, "/recent").await.has("private bot");
    telegram
        .click(5, question.has("Is Six (discord:6) your own account?"), "Cancel")
        .await
        .has("Nothing was linked");
    discord.click(6, &theirs, "Link").await.has("wrong, used or expired");

    let late = telegram.command(Private(5), 5, "/link").await;
    team.krawl.sql("UPDATE codes SET expires_at = now()").await;
    discord.command(Private(1), 1, late.last_line()).await.has("wrong, used or expired");

    link(&team, Private(5), 5).await;
    discord.share(Private(5), 5, &team.site.url("/bread")).await.has("Already saved");
    telegram.command(Private(1), 1, "/revoke telegram:5").await;
    discord.command(Private(5), 5, "/recent").await.has("private bot");
}
