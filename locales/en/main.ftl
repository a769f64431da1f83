## Commands

welcome =
    Hello! Send me a link to a video or an article, or a recording. I keep what it says and summarise it.

    Later, ask me anything about it. I answer with the passage and the second at which it is said. /help has more.
help-private =
    To save: send or forward links, posts, recordings, documents or pictures. Words that you add are kept as a note, or answered if they ask something.

    To ask: just write your question, or reply to a card to ask about that item. I also search the libraries of the groups that you are in.
help-group =
    To save: post a link. For a file or someone else's message, mention me with it or reply to it with a mention.

    To ask: mention me, or reply to one of my messages. I keep nothing else that is said here.
help =
    Put an exact phrase in quotes. Narrow a search with #tag, site:youtube or from:2027-01-31.

    /ask QUESTION – answer from the library
    /search WORDS – show the matching passages
    /recent, /tags – see what is saved
    /digest – what was saved this week; /digest daily 9:00 sends it every day
    /status – what is waiting or has failed; /retry fetches that again
    /new – start a fresh conversation

    To tidy up, use a card's buttons, or put the item's number first, as in /tag 12 a, b:
    /tag a, b – replace its tags; +a adds one and -a removes one
    /rename TITLE
    /note TEXT – which may open with a time, such as 1:05
    /delete, and /undo to bring it back

    For the whole library:
    /settings, /usage, /skills
    /web – browse it in a browser; /export – take it all out
    /glossary WRONG = RIGHT – correct a misheard name everywhere
    /link – share it between Telegram and Discord; /unlink ends that
    /erase – erase it for good
help-owner =
    As an owner:
    /invite – let a person in
    /approve – let a group in
    /people – see who is in, and /revoke to shut one out
command-ask = Answer a question from the library
command-search = Show the passages that match
command-recent = List what was saved last
command-retry = Fetch the links that failed again
command-new = Start a fresh conversation
command-tag = Change an item's tags
command-rename = Change an item's title
command-note = Add a note to an item
command-delete = Delete an item
command-undo = Bring back a deleted item
command-glossary = Correct a misheard name everywhere
command-save = Save a link or a file
command-digest = Show what was saved lately, now or on a schedule
command-tags = List the library's tags
command-status = Show what is waiting and what has failed
command-usage = Show what the library has spent
command-settings = Show or change the library's settings
command-skills = List what the bot can do here
command-web = Get a link to browse the library on the web
command-export = Get the library as a zip of Markdown notes
command-link = Share this library between Telegram and Discord
command-unlink = Stop sharing this library with the other platform
command-erase = Erase this library for good
command-invite = Let a person in (owners)
command-approve = Let a group in (owners)
command-revoke = Shut a person or a group out (owners)
command-people = List who has been let in (owners)
command-help = How to use this bot
command-start = Start, or enter an invitation
menu-save = Save to Krawl
argument-ask = Your question
argument-search = The words to look for
argument-save = Links, and a note if you like
argument-file = A recording, document or picture
argument-digest = today, month, 3 days, daily 9:00, monday 9:00 or off
argument-tag = The item's number, then its tags
argument-rename = The item's number, then its title
argument-note = The item's number, then the note
argument-delete = The item's number
argument-undo = The item's number, unless it was deleted last
argument-retry = The item's number, or nothing for all
argument-glossary = WRONG = RIGHT
argument-settings = A setting and its value, such as: zone Asia/Shanghai
argument-link = The code from the other platform, or nothing to get one
argument-erase = The library's number, to confirm
argument-invite = An account such as telegram:123, or nothing to get a code
argument-approve = A group such as discord:123, or nothing for this one
argument-revoke = An account from /people, or nothing for this group
argument-start = An invitation or the claim code
usage-save = Put a link after the command. To save a message, mention me in a reply to it.
usage-ask = Put your question after the command: /ask where does the key light go?
usage-search = Put some words after the command: /search key light
usage-glossary = To correct a name in every transcript: /glossary go docks = Godox. To remove a correction, leave nothing after the = sign.
glossary-empty = The glossary is empty.
corrected = “{ $heard }” now reads “{ $meant }” in { $count ->
    [one] 1 transcript
   *[other] { $count } transcripts
}, and will in later ones. The original text is kept.
uncorrected = “{ $heard }” is no longer corrected.
which-item = Which item? Put its number first: /{ $command } 12. /recent has the numbers.
small-talk = Send me a link to save, or ask about something that you have saved. /help has more.
change-needs-command = To change an item, use /tag, /rename, /note or /delete, with its number first.
replaced = Replaced: { $old }
fresh-start = I've forgotten our conversation. Your library is unchanged.
unknown-command = I don't know that command. /help lists the ones I do.
refusal = This is a private bot. To use it, ask its owner to send me: /invite { $account }
refusal-code = That code is wrong, used or expired. Ask for a new one.
refusal-unclaimed = This bot has no owner yet. If you run it, send me the claim code that it printed.
nothing-to-save = I found no link, file or text in that, so nothing was saved.
instruction-needs-model = I can't follow instructions without a language model, and none is set up, so I treated this as a link to save.
message-waits = Your message is waiting, and I'll get to it as soon as this is fixed.
gave-up = ⚠️ I tried this several times and couldn't finish. /recent shows what was saved. Send it again if it is missing.
library-empty = Nothing is saved yet.
nothing-found = I found nothing about that in your library.
closest-passages = The closest passages in your library:

## Groups and people

welcome-group = Hello! I save the links that are posted here, as one library for the group. Mention me with a question, and I answer with the passage and the second at which it is said. I keep nothing else that is said here. /help has more.
welcome-guest = Hello! Ask me anything here, and I answer from the libraries of the groups that you are in. To save links of your own, you need an invitation from my owner.
deaf-telegram = ⚠️ Telegram's privacy mode hides this group's links and mentions from me. To fix it, make me an admin here. Or send /setprivacy to @BotFather, choose Disable, then remove me and add me again. Until then, use the commands in my menu, or reply to me.
deaf-discord = ⚠️ Discord shows me only the messages that mention me, so other links are not saved. Use /save, or Apps › Save to Krawl on a message. To have every link saved, my operator must switch on the Message Content intent and restart me.
refusal-group = This group has not been approved, so I read and keep nothing here. My owner can send /approve here, or tell me in private: /approve { $account }
no-access = Only this group's members can use its library, each under their own account.
view-is-partial = ⚠️ Telegram or Discord did not confirm who may see one of the team libraries, so I left it out. Ask again in a moment.
private-only = Send me that in a private chat.
invitation = Give this to the person whom you invite, to send to me in a private chat. It works once, within { $days } days.
usage-approve = Send /approve in the group, or name the group here: /approve telegram:-100123
usage-revoke = Name an account from /people, such as: /revoke telegram:123
admitted = { $account } can now use the bot.
revoked = { $account } is shut out. Its library is kept, in case you let it in again. A person can still use the groups that they are in.
revoked-here = I no longer read or answer in this group. Its library is kept, and /approve brings it back.
heading-people = People
heading-groups = Groups
standing-people = { $trust ->
    [owner] owner
    [admitted] invited
   *[guest] not invited
} · library { $library }
standing-groups = { $trust ->
    [guest] shut out
   *[admitted] approved
} · library { $library }
link-offer-group = Within { $minutes } minutes, have an admin send this in your group on the other platform. Both sides are then asked to confirm.
link-offer-person = Within { $minutes } minutes, send me this from your account on the other platform, in a private chat. Both sides are then asked to confirm.
link-confirm-group = Share one library with “{ $name }” ({ $account })? Its members will see all that is saved here, except in private channels and threads. Its admins will be able to delete items, and to erase the whole library.
link-confirm-person = Is { $name } ({ $account }) your own account? If you link them, it can see and do all that this one can.
button-link = Link
link-waits = Confirmed. Now confirm on the side that asked for the code.
link-cancelled = Nothing was linked, and the code no longer works.
linked = Linked: Telegram and Discord now share one library. /unlink parts them again.
unlinked = Unlinked. Each side keeps what was saved through it.
not-linked = This library is not linked to another.

## The library as a whole

digest-heading = { $count ->
    [one] 1 item
   *[other] { $count } items
} saved since { $date }
digest-other = Other
and-more = …and { $count } more.
digest-empty = Nothing was saved { $days ->
    [one] today
   *[other] in the last { $days } days
}.
digest-schedule = A digest comes here every { $day ->
    [Mon] Monday
    [Tue] Tuesday
    [Wed] Wednesday
    [Thu] Thursday
    [Fri] Friday
    [Sat] Saturday
    [Sun] Sunday
   *[daily] day
} at { $time }, if anything was saved. /digest off ends it.
digest-off = No more digests will come here.
usage-digest = For a digest now: /digest, /digest today or /digest 30 days. On a schedule: /digest daily 9:00, /digest monday 9:00 or /digest off.
tags-empty = No item has a tag yet.
tags-hint = To search one, put it in your question: /search { $tag }
status = Saved: { $items } · Waiting: { $waiting } · Failed: { $failed }
spent = { $tokens } tokens, { $minutes } min of audio
usage =
    Today: { $today }
    Last 30 days: { $month }
usage-limits = Daily limits: { $tokens ->
    [none] unlimited tokens
   *[other] { $tokens } tokens
}, { $minutes ->
    [none] unlimited audio
   *[other] { $minutes } min of audio
}
usage-others = Other libraries, in the last 30 days:
setting-language = Language: { $value ->
    [English] English
    [Chinese] 中文
   *[unset] each person's own
}
setting-summaries = Summaries: { $value }
setting-categories = Categories: { $value ->
    [unset] chosen freely
   *[other] { $value }
}
setting-zone = Time zone: { $value ->
    [unset] the bot's own
   *[other] { $value }
}
setting-saving = Save: { $value ->
    [asked] only when asked
   *[all] every link
}
setting-cards = Confirm: { $value ->
    [reaction] with a reaction
   *[compact] with a card
}
setting-skills = Skills: { $value ->
    [unset] the default
    [none] only saving, asking and tidying
   *[other] { $value }
}
skill-not-allowed = not allowed in this library; see /settings skills
setting-tokens = Tokens a day: { $value ->
    [unset] the usual limit
   *[other] { $value }
}
setting-minutes = Minutes of audio a day: { $value ->
    [unset] the usual limit
   *[other] { $value }
}
settings-hint =
    Press a button to switch, or type:
    /settings categories Lighting, Editing, Business
    /settings zone Asia/Shanghai
usage-settings =
    I couldn't read that, so nothing changed. After /settings, put one of:
    language en, zh or auto
    summaries brief, standard or detailed
    categories and up to 30 names with commas between them, or auto
    zone and a name such as Asia/Shanghai
    saving all or asked
    cards compact or reaction

    For owners, who may put another library's number first:
    tokens or minutes, and a daily limit
    skills and their names, or default
erase-confirm = This erases every item, note and conversation of this library, in every channel and on a linked platform too. It cannot be undone. To go ahead, send:
erased = The library is erased.

## Cards

already-saved = Already saved on { $date }
already-shared = Already saved: { $name } shared it first, on { $date }
shared-by = Shared by { $name }
button-more = More
prompt-reply = Send it as a reply to this message.
saved-with-setback = It is saved, but one step must be tried again later. { $reason }
not-saved = Not saved: { $source }
no-text-yet = No text yet:{ " " }
will-retry = I'll try again by myself, and tell you how it ends.
how-to-complete = The link is kept. Reply to this message with its file or its text, and I'll save that.
kept-as-failed = The link is kept: run `krawl retry { $id }`, or `krawl save --into { $id } FILE`.
failed = no text yet
nothing-to-retry = No link is waiting for its text.
partial-preview = Only a preview is public. Reply with the whole text or file to complete it.
partial-cut_off = The text stops before the end. Reply with the whole text or file to complete it.
partial-unfinished = Only its first part is transcribed so far. If that has stopped, send it again to carry on.
partial-recording = Its video or sound could not be fetched, so only the page's text was kept.
partial-pictures = Pictures in it were not read, which takes a language model that sees images. Only the caption and any other text were kept.
page = p. { $page }
collection-offer = “{ $title }” has { $count } entries. Save them all?
collection-too-long = “{ $title }” has more than the { $count } entries that are saved at once (KRAWL_MAX_ENTRIES). Save the first { $count }?
collection-declined = Nothing was saved. To save one entry, send its own link.
collected = Saved { $saved } of { $total }.
collected-retry = The links that may yet work are kept. /retry fetches them again.
button-retry = Try again
button-save-all = Save all
part-description = from its description
origin-post = From the post's text
origin-pictures = From pictures, as the language model read them
origin-skill = From a skill
origin-resolver = From the operator's resolver
note = Note:{ " " }
related = Related:{ " " }
same-as = The same is already saved as:{ " " }
item-number = Item { $id }
part-summary = from its summary
part-note = from a note
words = { $count ->
    [one] 1 word
   *[other] { $count } words
}
origin-article = From the page's text
origin-text = From the file's text
origin-captions = From captions
origin-automatic_captions = From automatic captions
origin-speech = From speech recognition
origin-description = No speech or text was found, so only the title and description are kept
summary-is-extract = summary quoted from it
button-transcript = Transcript
button-text = Full text
button-delete = Delete
button-keep = Keep
button-undo = Undo
button-edit = Edit
button-tags = Tags
button-title = Title
button-note = Note
button-back = Back
button-cancel = Cancel
prompt-tags = Send the new tags for “{ $title }”, with commas between them. Or send +tag to add one, or -tag to remove one.
prompt-title = Send the new title for “{ $title }”.
prompt-note = Send a note for “{ $title }”. Start with a time, such as 1:05, if it is about a moment.
confirm-deletion = Delete “{ $title }”?
deleted = Deleted “{ $title }”. For { $days } days, undo can bring it back.

## Progress

stage-installing = Installing { $subject }, needed only once…
stage-fetching = Opening { $subject }…
stage-downloading = Downloading { $subject }…
stage-transcribing = Transcribing { $subject }…
time-left = about { $minutes } min left
stage-looking = Reading the pictures in { $subject }…
stage-collecting = Saving { $subject }…
stage-indexing = Indexing…
stage-answering = Answering…
stage-summarising = Summarising { $subject }…

## Command line

skill-created =
    Created { $folder }. Try it:
    krawl skills run { $tool } text="Welcome back to the studio"
skill-installed = installed
skill-restored = restored
skill-sound = no faults found
skill-loads = it loads
skill-removed = Removed { $name }. `krawl skills rollback { $name }` brings it back.
skill-hosts = Reaches: { $names }
skill-secrets = Is given: { $names }
skill-unavailable = Unavailable: { $reason }
skill-figures = calls { $calls } · succeeded { $success } · invalid arguments { $invalid } · median { $median } ms · p95 { $slow } ms · fields filled { $filled }
skill-no-calls = No calls are recorded for that time.
skill-before = { " " }(previous version: { $passed })
reindexed = Everything is indexed.
chat-greeting = Paste a link to save it, or ask a question. /help has more, and Ctrl-D leaves.
serving = Krawl is running. Ctrl-C stops it.
working = This worker takes: { $kinds }. Ctrl-C stops it.
alert = Something that I depend on keeps failing.
alert-site = The last { $count } links on { $site } have all failed.
alert-once = I won't tell you of this again while it lasts. `krawl doctor` on my machine checks everything.
backed-up = Backed up all libraries to { $file }, with { $count ->
    [one] 1 item
   *[other] { $count } items
}. The settings file is not in it.
restored-backup = Restored { $count ->
    [one] 1 item
   *[other] { $count } items
}.
doctor-unset = not set up, which is allowed
doctor-waiting = { $count } waiting
doctor-sound = its sound was downloaded
init-welcome = This sets Krawl up. Press Enter to leave anything out. Tokens and keys do not show as you type.
init-telegram_token = The Telegram bot's token. To get one, send /newbot to https://t.me/BotFather
init-discord_token = The Discord bot's token. To get one, make an application at https://discord.com/developers/applications, and on its Bot page switch on Message Content and press Reset Token.
init-llm_provider = Whose language model writes summaries and answers: anthropic, openai (or any compatible server), deepseek, gemini or ollama? With none, they are quoted from the text.
init-llm_model = The model's name, as its provider spells it.
init-llm_url = The server's address, unless it is the provider's own. For a compatible server it ends in /v1.
init-llm_key = The API key.
init-exists = { $file } is there already. Edit it, or move it away to start afresh
init-done = Wrote { $file }. Now run `krawl serve`, which says how to become the bot's owner.
serving-telegram = Telegram: @{ $bot }, at { $link }
serving-discord = Discord: { $bot }. To add it to a server, open { $link }
privacy-mode = Its privacy mode is on, so it sees a group's links only where it is an admin. To change that, send /setprivacy to @BotFather and choose Disable.
no-content-intent = It answers commands, mentions and direct messages. To have it also save the links that are merely posted, switch on Message Content Intent on the Bot page of the developer portal, and restart Krawl.
no-bot = No bot is set up. For one, set KRAWL_TELEGRAM_TOKEN or KRAWL_DISCORD_TOKEN.
serving-web = Web pages: { $link } (`krawl web` prints a link that signs you in)
no-model = No language model is set (KRAWL_LLM_PROVIDER), so summaries and answers are quoted from the text.
claim = To become the owner, send the bot: /start { $code }

## Web pages, import and export

web-link = This link signs you in. It works once, within ten minutes, so keep it to yourself.
web-is-local = It opens only on the machine that runs me, until my operator sets KRAWL_PUBLIC_URL.
export-too-large = The library is too large to send here. Download it on the web pages: send me /web in a private chat.
exported = Exported { $count ->
    [one] 1 item
   *[other] { $count } items
} to { $file }.
import-confirm = Go ahead?
estimate = The file has { $count ->
    [one] 1 entry
   *[other] { $count } entries
}.
estimate-links = New links to fetch: { $count }, which takes { $minutes } min or more.
estimate-tokens = Summaries will take about { $count } tokens of the language model.
estimate-videos = Videos that may need transcribing, which takes much longer: { $count }.
tally = Imported: { $imported } · Already there: { $duplicates } · Kept without text: { $kept } · Skipped: { $skipped }
token-reads = Read-only
token-writes = Reads and writes
tokens-empty = This library has no tokens.
token-revoked = The token no longer works.
heading-key-points = Key points
heading-notes = Notes
web-sign-in = Sign in
web-sign-in-about = Sign in to your library in this browser, for 30 days.
web-sign-out = Sign out
web-problem = That did not work
web-offline = Krawl could not be reached. Try again.
web-skip = Skip to the content
web-library = Library
web-own-library = My library
web-ask = Ask
web-data = Data
web-status = Status
web-add = Add from link
web-add-link = A link, or the text that an app shares
web-add-file = Or recordings, documents or pictures
web-save = Save
web-upload = Upload
web-uploading = Uploading…
web-adding = Add to the library
web-waiting = Waiting for its turn…
web-may-leave = You can leave this page. The work goes on.
web-saved = Saved.
web-duplicate = This was already saved.
web-stop = Stop
web-search = Search titles and all that is said
web-any-tag = All tags
web-any-category = All categories
web-any-site = All sites
web-any-person = Everyone
web-from = From
web-to = To
web-count = { $count ->
    [0] Nothing matches.
    [one] 1 item
   *[other] { $count } items
}
web-matches = { $count ->
    [0] No matches
    [one] 1 match
   *[other] { $count } matches. Enter goes to the next.
}
web-empty = Add a video or an article, forward one to the bot, or bring in your bookmarks.
web-previous = Previous
web-next = Next
web-deleted = Deleted. For seven days it can be brought back.
web-summary = Summary
web-extract = Summary, quoted from the text
web-find = Find in the text
web-saved-on = Saved on { $date }
web-download = Download
web-plain-text = Text
web-related = Related
web-incomplete = Only part of this could be had.
web-complete = Have the file? Upload it to complete this item.
web-add-note = Add a note
web-tags = Tags, with commas between them
web-category = Category
web-ask-heading = Ask your library
web-ask-example = Where does the key light go?
web-ask-about = Answers come only from what is saved, with the passage and the second at which it is said.
web-import = Import
web-import-about = Browser bookmarks; an export from Pocket, Instapaper, Karakeep, Telegram Desktop or Krawl; or a list of links. You see what it will take before it starts.
web-read-file = Read the file
web-start-import = Start the import
web-export = Export
web-export-about = One zip, with a Markdown note for each item that Obsidian opens, and the data from which Krawl restores it all.
web-tokens = Tokens
web-tokens-about = A token lets a phone's share sheet, a script or an agent use this library as you.
web-token-name = What it is for
web-new-token = Make a token
web-token-once = Copy the token now. It is not shown again.
web-revoke = Revoke
web-queue = waiting, in all libraries
web-failures = failed, in this library
web-usage = Usage in the last 30 days
web-skills = Skills, day by day
web-nothing-yet = Nothing yet.
web-calls = Calls
web-success = Succeeded
web-invalid = Invalid arguments
web-time = Median time
web-filled = Fields filled

## Failures

failure-settings = A setting needs fixing: { $detail }.
failure-install = Something that Krawl needs could not be installed ({ $detail }). Check the network and try again; finished downloads are kept.
failure-disk_full = The disk is full ({ $detail }). Free some space on the machine that runs Krawl, then try again.
failure-database = The database is not available: { $detail }.
failure-newer_data = This data was written by a newer Krawl (format { $detail }), and is left as it is. Upgrade Krawl to open it.
failure-not_empty = This installation already has data, so nothing was restored. Choose an empty one, or add --force to replace all of it.
failure-in_use = Another Krawl process is using this database, so nothing was restored. Stop `serve` and the workers first.
failure-unattended = Jobs of the kind `{ $detail }` have waited for over 15 minutes. Start `krawl serve`, or a worker that takes them.
failure-search_down = The search server is not available: { $detail }.
failure-bad_token = Telegram does not accept the bot token ({ $detail }). Copy it again from @BotFather into KRAWL_TELEGRAM_TOKEN.
failure-bad_discord_token = Discord does not accept the bot token ({ $detail }). Reset it on the Bot page of the developer portal, and copy it into KRAWL_DISCORD_TOKEN.
failure-not_admitted = You can ask about your groups' libraries here, but saving takes an invitation. Post it in the group, or ask my owner to send me: /invite { $detail }
failure-signed_out = You are not signed in, or that link or token no longer works. For a new link, send /web to the bot in a private chat, or run `krawl web`.
failure-forged = This request came from another site, or for a name that Krawl does not know. If the address is yours, set it as KRAWL_PUBLIC_URL.
failure-read_only = This token can only read.
failure-not_found = There is nothing here, or nothing that you have access to.
failure-owners_only = Only the bot's owners can do that.
failure-admins_only = Only the group's admins can do that.
failure-not_yours = Only the person who shared item { $detail }, or an admin, can change or delete it.
failure-saved_elsewhere = Item { $detail } was saved in another chat, and can be changed only there.
failure-bad_code = That code is wrong, used or expired. Send /link on the other platform for a new one.
failure-cannot_link = A link joins a Telegram group to a Discord server, or a Telegram account to a Discord account. If either is linked already, /unlink it first.
failure-no_such_account = { $detail } has not been let in. /people lists those who have.
failure-is_owner = { $detail } is an owner. Owners are changed with KRAWL_OWNERS.
failure-token_budget = This library has used its { $detail } tokens for today, so the language model is paused until midnight. An owner can raise the limit with /settings tokens.
failure-audio_budget = This would go over the library's { $detail } minutes of audio for today. Try again tomorrow, or have an owner raise the limit with /settings minutes.
failure-invalid_input = That can't be used: { $detail }.
failure-no_such_source = “{ $detail }” is not a file that exists, and has no link that starts with http:// or https://.
failure-no_such_item = There is no item { $detail } in this library. It may have been deleted.
failure-nothing_to_undo = There is no deleted item to bring back. It may have been erased, or saved again.
failure-unreadable_file = The file can't be read ({ $detail }).
failure-unsupported_format = Krawl can't read this kind of content ({ $detail }). It reads web pages, audio, video, podcast feeds, pictures, PDF, DOCX, EPUB, subtitles, Markdown and plain text.
failure-over_limit = This is over the limit of { $detail }.
failure-file_too_big = Telegram doesn't let bots download files over { $detail }. Send a link to it, or only its sound, or a smaller copy. The operator can also run `krawl save FILE`, or lift the limit with a Bot API server of their own.
failure-unsupported_scheme = Only http and https links are fetched, and this leads to { $detail }.
failure-private_address = The link leads to a private address ({ $detail }), so it was not fetched. The operator can allow it with KRAWL_FETCH_ALLOW.
failure-unknown_host = No site was found at { $detail }. Check the link's spelling, and that this machine is online.
failure-unreachable = The site could not be reached ({ $detail }).
failure-dead_link = The page is gone or the link is wrong ({ $detail }). Check that it opens in a browser.
failure-video_gone = The video has been deleted or is private ({ $detail }).
failure-blocked = The site wants a login or a check that Krawl can't pass ({ $detail }).
failure-rate_limited = The site is limiting requests ({ $detail }).
failure-live = This is a live stream, or one that has not started ({ $detail }). Send it again when it has ended.
failure-collection = This is a playlist, feed or channel, with { $detail } entries. Use the link of one, or `krawl save --all` for them all.
failure-extraction = The recording could not be fetched ({ $detail }).
failure-speech_server = The transcription server failed ({ $detail }).
failure-embedding_server = The embedding server failed ({ $detail }), so for now this is found by its words only.
failure-model_key = The language model's server does not accept the key ({ $detail }). Check KRAWL_LLM_KEY.
failure-model_down = The language model can't be reached ({ $detail }).
failure-model_refused = The language model gave no usable answer ({ $detail }). If this keeps happening, check KRAWL_LLM_MODEL and KRAWL_LLM_URL.
failure-model_overflow = The request was too long for the language model ({ $detail }). Set KRAWL_LLM_CONTEXT_TOKENS to its real limit.
failure-invalid_arguments = The call was not valid: { $detail }.
failure-script = A skill's script failed: { $detail }.
failure-internal = Something went wrong inside Krawl: { $detail }.
