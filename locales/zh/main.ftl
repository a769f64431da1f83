## Commands

welcome =
    你好！把视频、文章的链接或录音发给我，我会保存其中的内容并写好摘要。

    以后直接提问就行，我会给出原文，并标明在第几秒说到。更多用法见 /help。
help =
    保存：发送或转发链接、帖子、录音、文档或图片。附带的话会存为备注；如果是问题，我会回答。

    提问：直接写下问题；回复某张卡片，就只问那一条。原话请加引号。可以用 #标签、site:抖音、from:2027-01-31 缩小范围。

    /ask 问题 – 根据资料库回答
    /search 关键词 – 列出相关段落
    /recent – 最近保存的内容
    /retry – 重试没取到内容的链接
    /new – 开始新的对话

    整理：用卡片上的按钮，或回复卡片：
    /tag 甲，乙 – 替换标签；+甲 是添加，-甲 是去掉
    /rename 标题
    /note 备注 – 可以用时间开头，如 1:05
    /delete 删除，/undo 恢复
    /glossary 错字 = 正字 – 统一纠正听错的名字
command-ask = 根据资料库回答问题
command-search = 列出相关段落
command-recent = 最近保存的内容
command-retry = 重试没取到内容的链接
command-new = 开始新的对话
command-tag = 修改标签
command-rename = 修改标题
command-note = 添加备注
command-delete = 删除一条内容
command-undo = 恢复删除的内容
command-glossary = 统一纠正听错的名字
command-help = 使用说明
usage-ask = 请在命令后写上问题，例如：/ask 主光放在哪里？
usage-search = 请在命令后写上关键词，例如：/search 主光
usage-glossary = 纠正所有文字稿里的名字：/glossary 五夜 = 物业。等号后留空，就取消这条纠正。
glossary-empty = 还没有任何纠正。
corrected = 已在 { $count } 份文字稿里把“{ $heard }”改为“{ $meant }”，以后的文字稿也会改。原文仍然保留。
uncorrected = 不再纠正“{ $heard }”。
which-item = 是哪一条？请回复它的卡片，或先写上编号，例如：/{ $command } 12。编号见 /recent。
small-talk = 发个链接给我保存，或者问问已保存的内容。更多用法见 /help。
change-needs-command = 要修改某条内容，请用 /tag、/rename、/note 或 /delete 回复它的卡片，或在命令后写上编号。
replaced = 原来是：{ $old }
fresh-start = 已清空对话记录，资料库没有变。
unknown-command = 没有这个命令。可用的命令见 /help。
refusal = 这是私人机器人。如需使用，请管理员添加 { $account }。
refusal-unclaimed = 这个机器人还没有主人。如果是你部署的，请把启动时显示的认领码发给我。
nothing-to-save = 这条消息里没有链接、文件或文字，所以没有保存。
instruction-needs-model = 还没有配置语言模型，无法按指令处理，所以按保存链接处理了。
message-waits = 你的消息还在排队，问题解决后我会马上处理。
gave-up = ⚠️ 试了几次都没能完成。可以用 /recent 查看是否已保存；如果没有，请再发一次。
library-empty = 还没有保存任何内容。
nothing-found = 资料库里没有找到相关内容。
closest-passages = 资料库里最相关的段落：

## Cards

already-saved = 已于 { $date } 保存过
saved-with-setback = 内容已保存，但有一步需要稍后重试。{ $reason }
not-saved = 未保存：{ $source }
no-text-yet = 还没取到内容：
will-retry = 我会自动重试，有结果再告诉你。
how-to-complete = 链接已保留。用文件或正文回复这条消息，我就把它存进去。
kept-as-failed = 链接已保留：可以运行 `krawl retry { $id }`，或 `krawl save --into { $id } 文件`。
failed = 还没取到内容
nothing-to-retry = 没有需要重试的链接。
partial-preview = 只有试看部分是公开的。用全文或完整文件回复这条消息即可补全。
partial-cut_off = 内容不完整，没有到结尾。用全文或完整文件回复这条消息即可补全。
partial-recording = 没取到其中的视频或音频，只保存了网页文字。
partial-pictures = 其中的图片没有识别（需要能看图的语言模型），只保存了配文和其他文字。
page = 第 { $page } 页
collection-offer = 《{ $title }》共有 { $count } 条，要全部保存吗？
collection-too-long = 《{ $title }》超过了一次最多保存的 { $count } 条（KRAWL_MAX_ENTRIES）。要保存前 { $count } 条吗？
collection-declined = 没有保存。只想保存其中一条的话，请发它自己的链接。
collected = 共 { $total } 条，已保存 { $saved } 条。
collected-retry = 还有可能成功的链接已保留，可以用 /retry 重试。
button-retry = 重试
button-save-all = 全部保存
part-description = 出自简介
origin-post = 来自帖子文字
origin-pictures = 来自语言模型识别的图片
origin-resolver = 来自管理员配置的解析服务
note = 备注：
related = 相关：
same-as = 已保存过相同内容：
part-summary = 出自摘要
part-note = 出自备注
words = { $count } 字
origin-article = 来自网页正文
origin-text = 来自文件内容
origin-captions = 来自字幕
origin-automatic_captions = 来自自动字幕
origin-speech = 来自语音识别
origin-description = 没有找到语音或正文，只保存了标题和简介
summary-is-extract = 摘要摘自原文
button-transcript = 文字稿
button-text = 全文
button-delete = 删除
button-keep = 保留
button-undo = 撤销
button-edit = 编辑
button-tags = 标签
button-title = 标题
button-note = 备注
button-back = 返回
button-cancel = 取消
prompt-tags = 请发来《{ $title }》的新标签，用逗号分开。也可以发 +标签 来添加，发 -标签 来去掉。
prompt-title = 请发来《{ $title }》的新标题。
prompt-note = 请发来《{ $title }》的备注。如果针对某个时刻，请用时间开头，如 1:05。
confirm-deletion = 确定删除《{ $title }》吗？
deleted = 已删除《{ $title }》。{ $days } 天内可以撤销。

## Progress

stage-installing = 正在安装 { $subject }（只需一次）…
stage-fetching = 正在打开 { $subject }…
stage-downloading = 正在下载 { $subject }…
stage-transcribing = 正在转写 { $subject }…
stage-looking = 正在识别 { $subject } 的图片…
stage-collecting = 正在保存 { $subject }…
stage-indexing = 正在建立索引…
stage-answering = 正在回答…
stage-summarising = 正在总结 { $subject }…

## Command line

item-number = 编号 { $id }
reindexed = 索引已全部建好。
chat-greeting = 粘贴链接即可保存，也可以直接提问。/help 查看用法，Ctrl-D 退出。
token-missing = 请把从 Telegram 的 @BotFather 获得的令牌填入 KRAWL_TELEGRAM_TOKEN
serving = Krawl 正在以 @{ $bot } 运行，按 Ctrl-C 停止。
no-model = 未配置语言模型（KRAWL_LLM_PROVIDER），摘要和回答将直接摘自原文。
claim =
    认领码：{ $code }
    把它发给机器人即可成为主人，或者打开 https://t.me/{ $bot }?start={ $code }

## Failures

failure-settings = 设置有误：{ $detail }。
failure-install = 所需组件安装失败（{ $detail }）。请检查网络后重试，已下载的部分会保留。
failure-disk_full = 磁盘已满（{ $detail }）。请在运行 Krawl 的机器上腾出空间后重试。
failure-database = 数据库不可用：{ $detail }。
failure-search_down = 搜索服务不可用：{ $detail }。
failure-bad_token = Telegram 不接受这个机器人令牌（{ $detail }）。请从 @BotFather 重新复制到 KRAWL_TELEGRAM_TOKEN。
failure-invalid_input = 无法使用：{ $detail }。
failure-no_such_source = 找不到文件“{ $detail }”，其中也没有以 http:// 或 https:// 开头的链接。
failure-no_such_item = 资料库里没有编号为 { $detail } 的内容，可能已被删除。
failure-nothing_to_undo = 没有可以恢复的内容。它可能已被清除，或已重新保存。
failure-unreadable_file = 无法读取文件（{ $detail }）。
failure-unsupported_format = 不支持这类内容（{ $detail }）。支持网页、音频、视频、播客订阅源、图片、PDF、DOCX、EPUB、字幕、Markdown 和纯文本。
failure-over_limit = 超出了上限：{ $detail }。
failure-file_too_big = Telegram 不允许机器人下载超过 { $detail } 的文件，请改发链接、只发音频，或压缩后再发。管理员也可以运行 `krawl save 文件`，或自建 Bot API 服务器来解除限制。
failure-unsupported_scheme = 只支持 http 和 https 链接，而这个链接指向 { $detail }。
failure-private_address = 链接指向内网地址（{ $detail }），因此没有访问。管理员可以用 KRAWL_FETCH_ALLOW 放行。
failure-unknown_host = 找不到网站 { $detail }。请检查链接是否写对，以及这台机器能否上网。
failure-unreachable = 无法连接网站（{ $detail }）。
failure-dead_link = 页面不存在或链接有误（{ $detail }）。请确认它能在浏览器里打开。
failure-video_gone = 视频已被删除或设为私密（{ $detail }）。
failure-blocked = 网站要求登录或验证（{ $detail }）。
failure-rate_limited = 网站限制了访问频率（{ $detail }）。
failure-live = 这是直播或尚未开始的节目（{ $detail }）。请在结束后再发一次。
failure-collection = 这是播放列表、订阅源或频道，共 { $detail } 条。请用其中一条的链接，或用 `krawl save --all` 全部保存。
failure-extraction = 无法获取音视频（{ $detail }）。
failure-speech_server = 转写服务出错（{ $detail }）。
failure-embedding_server = 向量服务出错（{ $detail }），暂时只能按关键词找到这条内容。
failure-model_key = 语言模型服务不接受这个密钥（{ $detail }）。请检查 KRAWL_LLM_KEY。
failure-model_down = 连不上语言模型（{ $detail }）。
failure-model_refused = 语言模型没有给出可用的回答（{ $detail }）。如果反复出现，请检查 KRAWL_LLM_MODEL 和 KRAWL_LLM_URL。
failure-model_overflow = 请求超出了语言模型的长度限制（{ $detail }）。请把 KRAWL_LLM_CONTEXT_TOKENS 设为它的实际上限。
failure-invalid_arguments = 调用无效：{ $detail }。
failure-internal = Krawl 内部出错：{ $detail }。
