//! The chat model, over any protocol that genai speaks: streamed, cached and retried.

mod errors;

use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use base64::{Engine, prelude::BASE64_STANDARD};
use errors::Rejection;
use futures::StreamExt;
pub use genai::chat::{ChatMessage, ChatRequest, Tool as ToolSpec, ToolCall};
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{
        CacheControl, ChatOptions, ChatStreamEvent, ContentPart, CustomPart, MessageContent,
        StreamEnd, ToolResponse,
    },
    resolver::{AuthData, Endpoint},
};
use serde_json::{Value, json};

use crate::{
    config::Config,
    domain::{Cause, Dependency, Failure, Meter},
    net,
    vitals::Vitals,
};

/// A local model may think for minutes over a long prompt before its first word.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(300);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(30);

pub struct Model {
    client: Client,
    id: ModelIden,
    options: ChatOptions,
    /// How much the model can read and write in one request.
    pub context_tokens: usize,
    vitals: Vitals,
}

pub enum Completion {
    Text(String),
    /// `message` must be sent back untouched, with its reasoning and signatures.
    ToolCalls {
        message: ChatMessage,
        calls: Vec<ToolCall>,
    },
}

impl Model {
    /// `None` if the settings name no model.
    pub fn from_config(config: &Config, vitals: &Vitals) -> Result<Option<Self>, Failure> {
        let invalid = |detail: &str| Cause::Settings.with(detail);
        let provider = match (&config.llm_provider, &config.llm_url) {
            (Some(provider), _) => provider.to_lowercase(),
            (None, Some(_)) => "openai".to_owned(),
            (None, None) if config.llm_model.is_none() && config.llm_key.is_none() => {
                return Ok(None);
            }
            (None, None) => {
                return Err(invalid("set KRAWL_LLM_PROVIDER, for example to anthropic or openai"));
            }
        };
        let kind = AdapterKind::from_lower_str(&provider).ok_or_else(|| {
            invalid(&format!("KRAWL_LLM_PROVIDER is `{provider}`; use anthropic, openai, deepseek, gemini or ollama"))
        })?;
        let name = config
            .llm_model
            .as_deref()
            .ok_or_else(|| invalid("set KRAWL_LLM_MODEL to the model's name"))?;

        let endpoint = config.llm_url.as_ref().map(|url| {
            // Anthropic's own clients take the address without its version.
            let version = if kind == AdapterKind::Anthropic && !url.path().contains("/v1") {
                "v1/"
            } else {
                ""
            };
            Endpoint::from_owned(net::endpoint(url, version))
        });
        // A provider's key from the environment must not go to some other server.
        let key = (config.llm_key.as_ref().map(|key| key.expose().to_owned()))
            .or_else(|| endpoint.is_some().then(|| "none".to_owned()));
        let client = Client::builder()
            .with_service_target_resolver_fn(move |usual: ServiceTarget| {
                Ok(ServiceTarget {
                    endpoint: endpoint.clone().unwrap_or(usual.endpoint),
                    auth: key.clone().map_or(usual.auth, AuthData::Key),
                    model: usual.model,
                })
            })
            .build()
            .map_err(|error| invalid(&error.to_string()))?;

        let mut options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_usage(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true)
            .with_stream_header_timeout(SILENCE_TIMEOUT)
            .with_stream_read_timeout(SILENCE_TIMEOUT);
        // The others cache a repeated prefix unasked, and some reject the option.
        options.cache_control = (kind == AdapterKind::Anthropic).then_some(CacheControl::Ephemeral);
        // Of a server that we do not know, assume little: some cut a long prompt without a word.
        let usual_context = match kind {
            AdapterKind::Ollama => 4_096,
            AdapterKind::OpenAI if config.llm_url.is_some() => 8_000,
            _ => 100_000,
        };
        let context_tokens = config.llm_context_tokens.unwrap_or(usual_context);
        Ok(Some(Self {
            client,
            id: ModelIden::new(kind, name),
            options,
            context_tokens,
            vitals: vitals.clone(),
        }))
    }

    /// `on_text` gets all the text so far, each time that it grows.
    pub async fn complete(
        &self,
        request: &ChatRequest,
        meter: &Meter,
        on_text: impl Fn(&str),
    ) -> Result<Completion, Failure> {
        meter.check_tokens()?;
        let backoff =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(400)).with_max_times(3);
        let end = (|| self.stream(request, &on_text))
            .retry(backoff)
            .when(|rejection| rejection.failure.cause == Cause::ModelDown)
            .adjust(|rejection, usual| {
                usual
                    .map(|usual| rejection.retry_after.unwrap_or(usual))
                    .filter(|wait| *wait <= LONGEST_RETRY_WAIT)
            })
            .await
            .map_err(|rejection| rejection.failure)
            .inspect_err(|failure| tracing::debug!(%failure, "the model did not answer"));
        // A request that is too long says nothing against the model.
        let fault = end.as_ref().err().filter(|failure| failure.cause != Cause::ModelOverflow);
        self.vitals.report(Dependency::Model, fault);
        let end = end?;

        let text = end.captured_texts().unwrap_or_default().concat();
        let counted = end.captured_usage.as_ref().and_then(|usage| usage.total_tokens);
        // Not every server counts, and a budget must hold on those too.
        let estimate = || (estimate(request) + tokens(&text)) as i64;
        meter.spend_tokens(counted.filter(|count| *count > 0).map_or_else(estimate, i64::from));
        match end.into_assistant_message_for_tool_use() {
            Some(message) => {
                let calls = message.content.tool_calls().into_iter().cloned().collect();
                Ok(Completion::ToolCalls { message, calls })
            }
            None => match without_reasoning(&text) {
                "" => Err(Cause::ModelRefused.with("its reply was empty")),
                text => Ok(Completion::Text(text.replace('\0', ""))),
            },
        }
    }

    async fn stream(
        &self,
        request: &ChatRequest,
        on_text: impl Fn(&str),
    ) -> Result<StreamEnd, Rejection> {
        let mut events = self
            .client
            .exec_chat_stream(self.id.clone(), request.clone(), Some(&self.options))
            .await?
            .stream;
        let mut text = String::new();
        while let Some(event) = events.next().await {
            match event? {
                ChatStreamEvent::End(end) => return Ok(end),
                ChatStreamEvent::Chunk(chunk) => {
                    text.push_str(&chunk.content);
                    on_text(&text);
                }
                _ => {}
            }
        }
        Err(Cause::ModelDown.with("its reply broke off").into())
    }

    /// The smallest call that shows that the settings work.
    pub async fn greet(&self) -> Result<(), Failure> {
        let request =
            ChatRequest::new(vec![ChatMessage::user("Hello")]).with_system("Reply with one word.");
        self.complete(&request, &Meter::default(), |_| {}).await.map(drop)
    }

    /// Asks about JPEG pictures.
    pub async fn look(
        &self,
        instructions: &str,
        pictures: &[Vec<u8>],
        meter: &Meter,
    ) -> Result<String, Failure> {
        let picture = |bytes: &Vec<u8>| {
            ContentPart::from_binary_base64("image/jpeg", BASE64_STANDARD.encode(bytes), None)
        };
        let mut parts: Vec<ContentPart> = pictures.iter().map(picture).collect();
        parts.push(ContentPart::from_text("Read what is attached."));
        let request = ChatRequest::new(vec![ChatMessage::user(MessageContent::from_parts(parts))]);
        match self.complete(&request.with_system(instructions), meter, |_| {}).await? {
            Completion::Text(text) => Ok(text),
            Completion::ToolCalls { .. } => Err(Cause::ModelRefused.with("its reply was not text")),
        }
    }

    /// The one message that answers all the calls of a completion.
    pub fn tool_results(&self, results: &[(ToolCall, Value)]) -> ChatMessage {
        let part = |(call, result): &(ToolCall, Value)| {
            if self.id.adapter_kind == AdapterKind::Anthropic && result["ok"] == false {
                // genai has no field for this flag.
                let data = json!({
                    "type": "tool_result", "tool_use_id": call.call_id, "content": result.to_string(), "is_error": true,
                });
                ContentPart::Custom(CustomPart { model_iden: Some(self.id.clone()), data })
            } else {
                ContentPart::ToolResponse(ToolResponse::from_tool_call(call, result.to_string()))
            }
        };
        ChatMessage::tool(MessageContent::from_parts(results.iter().map(part).collect::<Vec<_>>()))
    }
}

/// On the high side of what tokenizers give: three letters, or two thirds of a Chinese character.
pub fn tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii / 3 + (text.len() - ascii) / 2 + 1
}

/// What a request costs, for a server that does not say.
fn estimate(request: &ChatRequest) -> usize {
    const PICTURE_TOKENS: usize = 1500;
    let parts = request.messages.iter().flat_map(|message| message.content.parts());
    let part = |part: &ContentPart| match part {
        ContentPart::Binary(_) => PICTURE_TOKENS,
        other => tokens(&json!(other).to_string()),
    };
    tokens(&json!((&request.system, &request.tools)).to_string()) + parts.map(part).sum::<usize>()
}

/// Some servers leave the reasoning in the text, and some send only its closing tag.
fn without_reasoning(text: &str) -> &str {
    text.split_once("</think>").map_or(text, |(_, answer)| answer).trim()
}
