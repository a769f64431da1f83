## Commands

welcome =
    Hello! Send me a link to a video or an article, or a recording. I keep what it says and summarise it.

    Later, ask me anything about it. I answer with the passage and the second at which it is said. /help has more.
help =
    To save: send or forward links, posts, recordings, documents or pictures. Words that you add are kept as a note, or answered if they ask something.

    To ask: just write your question, or reply to a card to ask about that item. Put an exact phrase in quotes. Narrow a search with #tag, site:youtube or from:2027-01-31.

    /ask QUESTION – answer from your library
    /search WORDS – show the matching passages
    /recent – list what you saved last
    /retry – fetch the links that failed again
    /new – start a fresh conversation

    To tidy up, use a card's buttons, or reply to it:
    /tag a, b – replace its tags; +a adds one and -a removes one
    /rename TITLE
    /note TEXT – which may open with a time, such as 1:05
    /delete, and /undo to bring it back
    /glossary WRONG = RIGHT – correct a misheard name everywhere
command-ask = Answer a question from your library
command-search = Show the passages that match
command-recent = List what you saved last
command-retry = Fetch the links that failed again
command-new = Start a fresh conversation
command-tag = Change an item's tags
command-rename = Change an item's title
command-note = Add a note to an item
command-delete = Delete an item
command-undo = Bring back a deleted item
command-glossary = Correct a misheard name everywhere
command-help = How to use this bot
usage-ask = Put your question after the command: /ask where does the key light go?
usage-search = Put some words after the command: /search key light
usage-glossary = To correct a name in every transcript: /glossary go docks = Godox. To remove a correction, leave nothing after the = sign.
glossary-empty = The glossary is empty.
corrected = “{ $heard }” now reads “{ $meant }” in { $count ->
    [one] 1 transcript
   *[other] { $count } transcripts
}, and will in later ones. The original text is kept.
uncorrected = “{ $heard }” is no longer corrected.
which-item = Which item? Reply to its card, or put its number first: /{ $command } 12. /recent has the numbers.
small-talk = Send me a link to save, or ask about something that you have saved. /help has more.
change-needs-command = To change an item, reply to its card with /tag, /rename, /note or /delete, or put its number after the command.
replaced = Replaced: { $old }
fresh-start = I've forgotten our conversation. Your library is unchanged.
unknown-command = I don't know that command. /help lists the ones I do.
refusal = This is a private bot. Its operator can let you in as { $account }.
refusal-unclaimed = This bot has no owner yet. If you run it, send me the claim code that it printed.
nothing-to-save = I found no link, file or text in that, so nothing was saved.
instruction-needs-model = I can't follow instructions without a language model, and none is set up, so I treated this as a link to save.
message-waits = Your message is waiting, and I'll get to it as soon as this is fixed.
gave-up = ⚠️ I tried this several times and couldn't finish. /recent shows what was saved. Send it again if it is missing.
library-empty = Nothing is saved yet.
nothing-found = I found nothing about that in your library.
closest-passages = The closest passages in your library:

## Cards

already-saved = Already saved on { $date }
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
stage-looking = Reading the pictures in { $subject }…
stage-collecting = Saving { $subject }…
stage-indexing = Indexing…
stage-answering = Answering…
stage-summarising = Summarising { $subject }…

## Command line

reindexed = Everything is indexed.
chat-greeting = Paste a link to save it, or ask a question. /help has more, and Ctrl-D leaves.
token-missing = set KRAWL_TELEGRAM_TOKEN to a token from Telegram's @BotFather
serving = Krawl is running as @{ $bot }. Ctrl-C stops it.
no-model = No language model is set (KRAWL_LLM_PROVIDER), so summaries and answers are quoted from the text.
claim =
    Claim code: { $code }
    To become the owner, send it to the bot, or open https://t.me/{ $bot }?start={ $code }

## Failures

failure-settings = A setting needs fixing: { $detail }.
failure-install = Something that Krawl needs could not be installed ({ $detail }). Check the network and try again; finished downloads are kept.
failure-disk_full = The disk is full ({ $detail }). Free some space on the machine that runs Krawl, then try again.
failure-database = The database is not available: { $detail }.
failure-search_down = The search server is not available: { $detail }.
failure-bad_token = Telegram does not accept the bot token ({ $detail }). Copy it again from @BotFather into KRAWL_TELEGRAM_TOKEN.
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
failure-internal = Something went wrong inside Krawl: { $detail }.
