## Commands

welcome =
    你好！把视频、文章的链接或录音发给我，我会保存其中的内容并写好摘要。

    以后直接提问就行，我会给出原文，并标明在第几秒说到。更多用法见 /help。
help-private =
    保存：发送或转发链接、帖子、录音、文档或图片。附带的话会存为备注；如果是问题，我会回答。

    提问：直接写下问题；回复某张卡片，就只问那一条。你所在群组的资料库也会一起搜索。
help-group =
    保存：直接发链接。要保存文件或别人的消息，请 @ 我，或在回复它时 @ 我。

    提问：@ 我，或回复我的消息。群里的其他聊天内容我不会保存。
help =
    原话请加引号。可以用 #标签、site:抖音、from:2027-01-31 缩小范围。

    /ask 问题 – 根据资料库回答
    /search 关键词 – 列出相关段落
    /recent、/tags – 看看存了什么
    /digest – 最近一周的简报；/digest 每天 9:00 可定时发送
    /status – 排队和失败的内容；/retry 重试
    /new – 开始新的对话

    整理：用卡片上的按钮，或先写上编号，如 /tag 12 甲，乙：
    /tag 甲，乙 – 替换标签；+甲 是添加，-甲 是去掉
    /rename 标题
    /note 备注 – 可以用时间开头，如 1:05
    /delete 删除，/undo 恢复

    整个资料库：
    /settings 设置，/usage 用量，/skills 技能
    /web – 网页版；/export – 全部导出
    /glossary 错字 = 正字 – 统一纠正听错的名字
    /link – 在 Telegram 和 Discord 之间共用；/unlink 解除
    /erase – 永久清空
help-owner =
    主人专用：
    /invite – 邀请一个人
    /approve – 批准一个群
    /people – 查看名单，/revoke 取消授权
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
command-save = 保存链接或文件
command-digest = 最近保存内容的简报，可定时发送
command-tags = 列出所有标签
command-status = 查看排队和失败的内容
command-usage = 查看资料库的用量
command-settings = 查看或修改资料库设置
command-skills = 列出这里可用的技能
command-web = 获取网页版的登录链接
command-export = 把资料库导出为 Markdown 压缩包
command-link = 在 Telegram 和 Discord 之间共用资料库
command-unlink = 不再与另一平台共用资料库
command-erase = 永久清空资料库
command-invite = 邀请一个人（主人专用）
command-approve = 批准一个群（主人专用）
command-revoke = 取消某人或某群的授权（主人专用）
command-people = 查看已授权的名单（主人专用）
command-help = 使用说明
command-start = 开始使用，或输入邀请码
menu-save = 保存到 Krawl
argument-ask = 你的问题
argument-search = 要找的关键词
argument-save = 链接，可以附上备注
argument-file = 录音、视频、文档或图片
argument-digest = 今天、本月、3天、每天 9:00、周一 9:00 或 关闭
argument-tag = 编号，然后是标签
argument-rename = 编号，然后是新标题
argument-note = 编号，然后是备注
argument-delete = 编号
argument-undo = 编号；不填则恢复最近删除的
argument-retry = 编号；不填则全部重试
argument-glossary = 错字 = 正字
argument-settings = 设置项和值，例如：时区 Asia/Shanghai
argument-link = 另一平台给出的关联码；不填则生成一个
argument-erase = 资料库编号，用于确认
argument-invite = 账号，如 telegram:123；不填则生成邀请码
argument-approve = 群，如 discord:123；不填则是本群
argument-revoke = /people 里的账号；不填则是本群
argument-start = 邀请码或认领码
usage-save = 请在命令后写上链接。要保存某条消息，请回复它并 @ 我。
usage-ask = 请在命令后写上问题，例如：/ask 主光放在哪里？
usage-search = 请在命令后写上关键词，例如：/search 主光
usage-glossary = 纠正所有文字稿里的名字：/glossary 五夜 = 物业。等号后留空，就取消这条纠正。
glossary-empty = 还没有任何纠正。
corrected = 已在 { $count } 份文字稿里把“{ $heard }”改为“{ $meant }”，以后的文字稿也会改。原文仍然保留。
uncorrected = 不再纠正“{ $heard }”。
which-item = 是哪一条？请先写上编号，例如：/{ $command } 12。编号见 /recent。
small-talk = 发个链接给我保存，或者问问已保存的内容。更多用法见 /help。
change-needs-command = 要修改某条内容，请用 /tag、/rename、/note 或 /delete，并先写上编号。
replaced = 原来是：{ $old }
fresh-start = 已清空对话记录，资料库没有变。
unknown-command = 没有这个命令。可用的命令见 /help。
refusal = 这是私人机器人。如需使用，请让它的主人发送：/invite { $account }
refusal-code = 这个码不对、已用过或已过期，请重新要一个。
refusal-unclaimed = 这个机器人还没有主人。如果是你部署的，请把启动时显示的认领码发给我。
nothing-to-save = 这条消息里没有链接、文件或文字，所以没有保存。
instruction-needs-model = 还没有配置语言模型，无法按指令处理，所以按保存链接处理了。
message-waits = 你的消息还在排队，问题解决后我会马上处理。
gave-up = ⚠️ 试了几次都没能完成。可以用 /recent 查看是否已保存；如果没有，请再发一次。
library-empty = 还没有保存任何内容。
nothing-found = 资料库里没有找到相关内容。
closest-passages = 资料库里最相关的段落：

## Groups and people

welcome-group = 大家好！群里发的链接我都会存进大家共用的资料库。@ 我提问，我会给出原文，并标明在第几秒说到。其他聊天内容我不会保存。更多用法见 /help。
welcome-guest = 你好！在这里直接提问，我会根据你所在群组的资料库回答。想保存自己的链接，需要主人邀请。
deaf-telegram = ⚠️ Telegram 的隐私模式让我看不到群里的链接和 @。把我设为管理员即可解决；或者给 @BotFather 发送 /setprivacy 并选择 Disable，再把我移出群后重新加入。在那之前，请使用菜单里的命令，或回复我的消息。
deaf-discord = ⚠️ Discord 只让我看到 @ 我的消息，所以其他链接不会保存。请用 /save，或在消息上选择“APP › 保存到 Krawl”。想自动保存所有链接，需要部署者开启 Message Content Intent 并重启我。
refusal-group = 本群还没有获得批准，我不会读取或保存任何内容。我的主人可以在这里发送 /approve，或私聊我：/approve { $account }
no-access = 只有本群成员才能使用这个资料库，而且要用本人的账号。
view-is-partial = ⚠️ Telegram 或 Discord 暂时无法确认某个团队资料库的权限，所以这次没有搜索它。请稍后再问。
private-only = 这个命令请私聊我。
invitation = 把下面这行交给你要邀请的人，让对方私聊发给我。{ $days } 天内有效，只能用一次。
usage-approve = 请在群里发送 /approve，或在这里写上群号：/approve telegram:-100123
usage-revoke = 请写上 /people 里的账号，例如：/revoke telegram:123
admitted = { $account } 现在可以使用了。
revoked = 已取消 { $account } 的授权。资料库仍然保留，重新授权即可恢复。个人仍可在所在的群里使用。
revoked-here = 我不再读取或回答本群的消息。资料库仍然保留，发送 /approve 即可恢复。
heading-people = 用户
heading-groups = 群组
standing-people = { $trust ->
    [owner] 主人
    [admitted] 已邀请
   *[guest] 未邀请
} · 资料库 { $library }
standing-groups = { $trust ->
    [guest] 已停用
   *[admitted] 已批准
} · 资料库 { $library }
link-offer-group = 请在 { $minutes } 分钟内，让管理员在另一平台的群里发送下面这行。之后双方都需要确认。
link-offer-person = 请在 { $minutes } 分钟内，用你在另一平台的账号私聊发给我下面这行。之后两边都需要确认。
link-confirm-group = 要和“{ $name }”（{ $account }）共用一个资料库吗？对方成员将能看到这里保存的所有内容（私密频道和私密子区除外），对方管理员可以删除内容，也可以清空整个资料库。
link-confirm-person = { $name }（{ $account }）是你本人的账号吗？关联后，它能看到的和能做的都与这个账号相同。
button-link = 关联
link-waits = 已确认。请再到生成关联码的那一边确认。
link-cancelled = 没有关联，关联码已作废。
linked = 已关联：Telegram 和 Discord 现在共用一个资料库。发送 /unlink 可以解除。
unlinked = 已解除关联。各自保存的内容归各自所有。
not-linked = 这个资料库没有关联其他平台。

## The library as a whole

digest-heading = { $date } 以来保存了 { $count } 条
digest-other = 其他
and-more = ……还有 { $count } 条。
digest-empty = { $days ->
    [1] 今天
   *[other] 最近 { $days } 天
}没有保存任何内容。
digest-schedule = 有新内容时，每{ $day ->
    [Mon] 周一
    [Tue] 周二
    [Wed] 周三
    [Thu] 周四
    [Fri] 周五
    [Sat] 周六
    [Sun] 周日
   *[daily] 天
} { $time } 会在这里发送简报。发送“/digest 关闭”即可停止。
digest-off = 这里不会再定时发送简报了。
usage-digest = 立即查看：/digest、/digest 今天 或 /digest 30天。定时发送：/digest 每天 9:00、/digest 周一 9:00 或 /digest 关闭。
tags-empty = 还没有任何标签。
tags-hint = 把标签写进问题即可按标签搜索：/search { $tag }
status = 已保存 { $items } 条 · 排队中 { $waiting } 条 · 没取到内容 { $failed } 条
spent = { $tokens } token，音频 { $minutes } 分钟
usage =
    今天：{ $today }
    最近 30 天：{ $month }
usage-limits = 每日上限：{ $tokens ->
    [none] token 不限
   *[other] { $tokens } token
}，音频{ $minutes ->
    [none] 不限
   *[other] { " " }{ $minutes } 分钟
}
usage-others = 其他资料库最近 30 天的用量：
setting-language = 语言：{ $value ->
    [English] English
    [Chinese] 中文
   *[unset] 跟随各人
}
setting-summaries = 摘要：{ $value ->
    [brief] 简短
    [detailed] 详细
   *[standard] 标准
}
setting-categories = 分类：{ $value ->
    [unset] 自动
   *[other] { $value }
}
setting-zone = 时区：{ $value ->
    [unset] 跟随机器人所在主机
   *[other] { $value }
}
setting-saving = 保存：{ $value ->
    [asked] 只在要求时
   *[all] 所有链接
}
setting-cards = 回执：{ $value ->
    [reaction] 只用表情
   *[compact] 简洁卡片
}
setting-skills = 技能：{ $value ->
    [unset] 默认
    [none] 只有保存、提问和整理
   *[other] { $value }
}
skill-not-allowed = 这个资料库未获准使用，见 /settings 技能
setting-tokens = 每日 token 上限：{ $value ->
    [unset] 默认
   *[other] { $value }
}
setting-minutes = 每日音频分钟上限：{ $value ->
    [unset] 默认
   *[other] { $value }
}
settings-hint =
    点按钮即可切换，也可以输入：
    /settings 分类 灯光，剪辑，运营
    /settings 时区 Asia/Shanghai
usage-settings =
    没看懂，设置没有改变。/settings 后面可以写：
    语言 中文、英文或自动
    摘要 简短、标准或详细
    分类 最多 30 个名称，用逗号分开；或自动
    时区 如 Asia/Shanghai
    保存 全部或按需
    卡片 简洁或表情

    主人专用（可以先写上其他资料库的编号）：
    tokens 或 分钟，加上每日上限
    技能 加上允许使用的技能名，或默认
erase-confirm = 这会清空资料库里的全部内容、备注和对话记录，包括所有频道和已关联的平台，且无法恢复。确定的话，请发送：
erased = 资料库已清空。

## Cards

already-saved = 已于 { $date } 保存过
already-shared = 已保存过：{ $name } 最早在 { $date } 分享
shared-by = { $name } 分享
button-more = 展开
prompt-reply = 请直接回复这条消息。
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
partial-unfinished = 目前只转写了前面一部分。如果转写已中断，再发一次即可接着转写。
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
origin-skill = 来自技能
origin-resolver = 来自部署者配置的解析服务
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
time-left = 约剩 { $minutes } 分钟
stage-looking = 正在识别 { $subject } 的图片…
stage-collecting = 正在保存 { $subject }…
stage-indexing = 正在建立索引…
stage-answering = 正在回答…
stage-summarising = 正在总结 { $subject }…

## Command line

item-number = 编号 { $id }
skill-created =
    已创建 { $folder }。试一试：
    krawl skills run { $tool } text="Welcome back to the studio"
skill-installed = 已安装
skill-restored = 已恢复
skill-sound = 没有发现问题
skill-loads = 可以加载
skill-removed = 已移除 { $name }。运行 `krawl skills rollback { $name }` 可以恢复。
skill-hosts = 可访问：{ $names }
skill-secrets = 可读取的密钥：{ $names }
skill-unavailable = 不可用：{ $reason }
skill-figures = 调用 { $calls } 次 · 成功 { $success } · 参数无效 { $invalid } · 中位耗时 { $median } ms · p95 { $slow } ms · 字段填充率 { $filled }
skill-no-calls = 这段时间没有调用记录。
skill-before = （上一版：{ $passed }）
reindexed = 索引已全部建好。
chat-greeting = 粘贴链接即可保存，也可以直接提问。/help 查看用法，Ctrl-D 退出。
serving = Krawl 正在运行，按 Ctrl-C 停止。
working = 这个 worker 处理：{ $kinds }。按 Ctrl-C 停止。
alert = 我依赖的一项服务持续出错。
alert-site = { $site } 最近的 { $count } 个链接全部失败。
alert-once = 故障持续期间不会再提醒。在我所在的机器上运行 `krawl doctor` 可以逐项检查。
backed-up = 已将所有资料库备份到 { $file }，共 { $count } 条。其中不含配置文件。
restored-backup = 已恢复 { $count } 条。
doctor-unset = 未设置（可以不设）
doctor-waiting = { $count } 个在等待
doctor-sound = 音频已下载
init-welcome = 下面设置 Krawl。任何一项都可以直接按回车跳过。输入令牌和密钥时不会显示。
init-telegram_token = Telegram 机器人的令牌。向 https://t.me/BotFather 发送 /newbot 即可获得。
init-discord_token = Discord 机器人的令牌。在 https://discord.com/developers/applications 新建应用，在 Bot 页面打开 Message Content，再点 Reset Token。
init-llm_provider = 用哪家的语言模型写摘要和回答：anthropic、openai（或任何兼容的服务）、deepseek、gemini 还是 ollama？不设置则直接摘录原文。
init-llm_model = 模型名称，按服务商的写法。
init-llm_url = 服务地址；使用服务商自己的地址则留空。兼容服务的地址以 /v1 结尾。
init-llm_key = API 密钥。
init-exists = { $file } 已存在。请直接编辑它，或先把它移走再重新设置
init-done = 已写入 { $file }。现在运行 `krawl serve`，它会告诉你如何成为机器人的所有者。
serving-telegram = Telegram：@{ $bot }，地址 { $link }
serving-discord = Discord：{ $bot }。要把它加入服务器，请打开 { $link }
privacy-mode = 它的隐私模式是开着的，只有当上管理员才能看到群里的链接。要关闭，请给 @BotFather 发送 /setprivacy 并选择 Disable。
no-content-intent = 它会回应命令、@ 和私信。想让它也自动保存频道里的链接，请在开发者后台的 Bot 页面开启 Message Content Intent，然后重启 Krawl。
no-bot = 还没有配置机器人。如有需要，请设置 KRAWL_TELEGRAM_TOKEN 或 KRAWL_DISCORD_TOKEN。
serving-web = 网页版：{ $link }（运行 `krawl web` 获取登录链接）
no-model = 未配置语言模型（KRAWL_LLM_PROVIDER），摘要和回答将直接摘自原文。
claim = 要成为主人，请给机器人发送：/start { $code }

## Web pages, import and export

web-link = 这是你的登录链接，十分钟内有效，只能用一次，请不要发给别人。
web-is-local = 在部署者设置 KRAWL_PUBLIC_URL 之前，它只能在运行我的那台机器上打开。
export-too-large = 资料库太大，无法在这里发送。请私聊我发送 /web，在网页版下载。
exported = 已把 { $count } 条内容导出到 { $file }。
import-confirm = 要开始吗？
estimate = 文件里共有 { $count } 条。
estimate-links = 需要抓取 { $count } 个新链接，至少需要 { $minutes } 分钟。
estimate-tokens = 写摘要大约需要 { $count } token。
estimate-videos = 其中 { $count } 个视频可能需要转写，耗时会长得多。
tally = 已导入 { $imported } 条 · 原本就有 { $duplicates } 条 · 只保留了链接 { $kept } 条 · 跳过 { $skipped } 条
token-reads = 只读
token-writes = 可读写
tokens-empty = 这个资料库还没有令牌。
token-revoked = 令牌已失效。
heading-key-points = 要点
heading-notes = 备注
web-sign-in = 登录
web-sign-in-about = 在这个浏览器里登录你的资料库，30 天内有效。
web-sign-out = 退出登录
web-problem = 出了点问题
web-offline = 连不上 Krawl，请重试。
web-skip = 跳到正文
web-library = 资料库
web-own-library = 我的资料库
web-ask = 提问
web-data = 数据
web-status = 状态
web-add = 从链接添加
web-add-link = 链接，或 App 里复制的分享文字
web-add-file = 或者上传音视频、文档、图片
web-save = 保存
web-upload = 上传
web-uploading = 正在上传…
web-adding = 添加到资料库
web-waiting = 正在排队…
web-may-leave = 可以离开这个页面，任务会继续进行。
web-saved = 已保存。
web-duplicate = 这条之前已经保存过。
web-stop = 停止
web-search = 搜索标题和全部内容
web-any-tag = 全部标签
web-any-category = 全部分类
web-any-site = 全部网站
web-any-person = 所有人
web-from = 从
web-to = 到
web-count = { $count ->
    [0] 没有找到相关内容。
   *[other] 共 { $count } 条
}
web-matches = { $count ->
    [0] 没有找到
   *[other] 找到 { $count } 处，按回车跳到下一处
}
web-empty = 添加一个视频或文章，转发给机器人，或者导入你的书签。
web-previous = 上一页
web-next = 下一页
web-deleted = 已删除，七天内可以恢复。
web-summary = 摘要
web-extract = 摘要（摘自原文）
web-find = 在文中查找
web-saved-on = 保存于 { $date }
web-download = 下载
web-plain-text = 纯文本
web-related = 相关内容
web-incomplete = 只取到了部分内容。
web-complete = 有原文件的话，上传即可补全这条内容。
web-add-note = 添加备注
web-tags = 标签，用逗号分开
web-category = 分类
web-ask-heading = 向资料库提问
web-ask-example = 主光应该放在哪里？
web-ask-about = 回答只依据已保存的内容，并给出原文和说到的时间。
web-import = 导入
web-import-about = 支持浏览器书签，Pocket、Instapaper、Karakeep、Telegram 桌面版或 Krawl 的导出文件，以及链接列表。开始前会先告诉你需要多少开销。
web-read-file = 读取文件
web-start-import = 开始导入
web-export = 导出
web-export-about = 一个压缩包：每条内容一份 Markdown 笔记，可用 Obsidian 打开；另附完整数据，可以再导回 Krawl。
web-tokens = 令牌
web-tokens-about = 有了令牌，手机的分享菜单、脚本或智能体就能以你的身份使用这个资料库。
web-token-name = 用途
web-new-token = 创建令牌
web-token-once = 请现在复制令牌，之后不会再显示。
web-revoke = 吊销
web-queue = 条排队中（所有资料库）
web-failures = 条失败（本资料库）
web-usage = 最近 30 天的用量
web-skills = 技能的每日数据
web-nothing-yet = 还没有数据。
web-calls = 调用次数
web-success = 成功率
web-invalid = 参数无效
web-time = 中位耗时
web-filled = 字段填充率

## Failures

failure-settings = 设置有误：{ $detail }。
failure-install = 所需组件安装失败（{ $detail }）。请检查网络后重试，已下载的部分会保留。
failure-disk_full = 磁盘已满（{ $detail }）。请在运行 Krawl 的机器上腾出空间后重试。
failure-database = 数据库不可用：{ $detail }。
failure-newer_data = 这些数据是更新版本的 Krawl 写入的（格式 { $detail }），未作任何改动。请升级 Krawl 后再打开。
failure-not_empty = 这里已有数据，因此没有恢复。请换一个空的安装，或加上 --force 全部替换。
failure-in_use = 另一个 Krawl 进程正在使用这个数据库，因此没有恢复。请先停止 `serve` 和所有 worker。
failure-unattended = `{ $detail }` 类任务已等待超过 15 分钟。请启动 `krawl serve`，或一个处理这类任务的 worker。
failure-search_down = 搜索服务不可用：{ $detail }。
failure-bad_token = Telegram 不接受这个机器人令牌（{ $detail }）。请从 @BotFather 重新复制到 KRAWL_TELEGRAM_TOKEN。
failure-bad_discord_token = Discord 不接受这个机器人令牌（{ $detail }）。请在开发者后台的 Bot 页面重置令牌，再填入 KRAWL_DISCORD_TOKEN。
failure-not_admitted = 你可以在这里查询所在群组的资料库，但保存需要邀请。请发到群里，或让我的主人发送：/invite { $detail }
failure-signed_out = 你还没有登录，或者链接、令牌已失效。请私聊机器人发送 /web，或运行 `krawl web` 获取新链接。
failure-forged = 这个请求来自别的网站，或使用了 Krawl 不认识的域名。如果这是你自己的地址，请把它设为 KRAWL_PUBLIC_URL。
failure-read_only = 这个令牌是只读的。
failure-not_found = 这里没有内容，或者你没有权限查看。
failure-owners_only = 只有机器人的主人才能这样做。
failure-admins_only = 只有群管理员才能这样做。
failure-not_yours = 编号 { $detail } 只有分享者本人或管理员才能修改或删除。
failure-saved_elsewhere = 编号 { $detail } 是在别的聊天里保存的，只能在那里修改。
failure-bad_code = 关联码不对、已用过或已过期。请在另一平台发送 /link 重新生成。
failure-cannot_link = 只能把 Telegram 群和 Discord 服务器关联，或把 Telegram 账号和 Discord 账号关联。如果有一方已经关联过，请先 /unlink。
failure-no_such_account = { $detail } 不在名单里。名单见 /people。
failure-is_owner = { $detail } 是主人。更换主人请修改 KRAWL_OWNERS。
failure-token_budget = 这个资料库今天的 { $detail } token 已用完，午夜之前不再调用语言模型。主人可以用 /settings tokens 提高上限。
failure-audio_budget = 这会超出资料库今天 { $detail } 分钟的音频上限。请明天再试，或让主人用 /settings 分钟 提高上限。
failure-invalid_input = 无法使用：{ $detail }。
failure-no_such_source = 找不到文件“{ $detail }”，其中也没有以 http:// 或 https:// 开头的链接。
failure-no_such_item = 资料库里没有编号为 { $detail } 的内容，可能已被删除。
failure-nothing_to_undo = 没有可以恢复的内容。它可能已被清除，或已重新保存。
failure-unreadable_file = 无法读取文件（{ $detail }）。
failure-unsupported_format = 不支持这类内容（{ $detail }）。支持网页、音频、视频、播客订阅源、图片、PDF、DOCX、EPUB、字幕、Markdown 和纯文本。
failure-over_limit = 超出了上限：{ $detail }。
failure-file_too_big = Telegram 不允许机器人下载超过 { $detail } 的文件，请改发链接、只发音频，或压缩后再发。部署者也可以运行 `krawl save 文件`，或自建 Bot API 服务器来解除限制。
failure-unsupported_scheme = 只支持 http 和 https 链接，而这个链接指向 { $detail }。
failure-private_address = 链接指向内网地址（{ $detail }），因此没有访问。部署者可以用 KRAWL_FETCH_ALLOW 放行。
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
failure-script = 技能脚本运行失败：{ $detail }。
failure-internal = Krawl 内部出错：{ $detail }。
