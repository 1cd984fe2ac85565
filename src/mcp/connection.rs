//! One running server: its tools, and calls to them.

use std::cell::RefCell;
use std::error::Error as StdError;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, ErrorData, FormElicitationCapability, Implementation,
    ProgressNotificationParam, ProtocolVersion, Tool,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RequestContext, RunningService,
};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::launch::{self, Launch, Route};
use super::process::Process;
use super::{Error, Form, Outgoing, RemoteTool};
use crate::approval::Approved;
use crate::text;

const MOST_PAGES: usize = 100;
/// Progress beyond this is dropped while the user fills in a form.
const QUEUED_SIGNALS: usize = 64;

/// What a server sends during a call.
pub enum Signal {
    Progress(String),
    /// `None` declines it; dropping the sender cancels it.
    Form(Form, oneshot::Sender<Option<Outgoing>>),
}

pub struct Call {
    pub tool: RemoteTool,
    pub arguments: Outgoing,
}

impl Call {
    /// What the user is shown and approves.
    pub fn text(&self) -> String {
        match &self.arguments.object {
            object if object.is_empty() => self.tool.id(),
            object => format!("{} {:#}", self.tool.id(), json!(object)),
        }
    }
}

#[derive(Default)]
struct Handler {
    /// Leads to the call in progress. Between calls a server has nobody to ask.
    signals: Mutex<Option<mpsc::Sender<Signal>>>,
    tools_changed: AtomicBool,
}

impl Handler {
    fn signals(&self) -> Option<mpsc::Sender<Signal>> {
        self.signals.lock().ok()?.clone()
    }

    async fn ask(&self, request: ElicitRequestParams) -> Option<ElicitResult> {
        let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = request
        else {
            return None;
        };
        let order = requested_schema.property_order.clone().unwrap_or_default();
        let (reply, answers) = oneshot::channel();
        let form = Form::new(&message, &json!(requested_schema), &order)?;
        self.signals()?.send(Signal::Form(form, reply)).await.ok()?;
        Some(match answers.await.ok()? {
            Some(answers) => {
                ElicitResult::new(ElicitationAction::Accept).with_content(answers.object.into())
            }
            None => ElicitResult::new(ElicitationAction::Decline),
        })
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("whysh", env!("CARGO_PKG_VERSION"));
        info.capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let result = context.ct.run_until_cancelled(self.ask(request)).await.flatten();
        Ok(result.unwrap_or(ElicitResult::new(ElicitationAction::Cancel)))
    }

    async fn on_progress(
        &self,
        news: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let done = match news.total.filter(|&total| total > 0.0) {
            Some(total) => format!("{:.0}%", (100.0 * news.progress / total).clamp(0.0, 100.0)),
            None => news.progress.to_string(),
        };
        let text = format!("{done} {}", super::one_line(&news.message.unwrap_or_default(), 80));
        let _ = self
            .signals()
            .map(|signals| signals.try_send(Signal::Progress(text.trim_end().into())));
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.store(true, Ordering::Relaxed);
    }
}

pub struct Connection {
    service: RunningService<RoleClient, Handler>,
    process: Option<Process>,
    launch: Launch,
    tools: RefCell<Vec<RemoteTool>>,
}

/// The innermost cause, which never holds the address with its query.
fn unreachable(error: &DynamicTransportError) -> Error {
    let outermost: &(dyn StdError + 'static) =
        match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::Client(inner)) => inner,
            Some(StreamableHttpError::AuthRequired(_)) => {
                return Error::Refused("HTTP 401; check its `headers`".into());
            }
            _ => &*error.error,
        };
    let causes = std::iter::successors(Some(outermost), |&error| error.source());
    Error::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
}

async fn greet(
    launch: &Launch,
    mode: ClientLifecycleMode,
    process: &mut Option<Process>,
) -> Result<RunningService<RoleClient, Handler>, Error> {
    let greeted = match &launch.route {
        Route::Program { path, args, env } => {
            let started =
                Process::start(&launch.name, launch::command(path, args, env), launch.redactor()?);
            let (started, pipes) = started.map_err(|error| Error::Unusable(error.to_string()))?;
            *process = Some(started);
            Handler::default().serve_with_lifecycle(pipes, mode).await
        }
        Route::Http { url, headers, proxies } => {
            Handler::default()
                .serve_with_lifecycle(launch::http(url, headers, proxies)?, mode)
                .await
        }
    };
    greeted.map_err(|error| match (error, process) {
        (ClientInitializeError::JsonRpcError(error), _) => Error::Refused(error.message.into()),
        (
            ClientInitializeError::ConnectionClosed(_)
            | ClientInitializeError::TransportError { .. },
            Some(process),
        ) => process.cause_of_end(),
        (ClientInitializeError::TransportError { error, .. }, None) => unreachable(&error),
        (error, _) => Error::Unusable(error.to_string()),
    })
}

fn silence(launch: &Launch, process: Option<&Process>) -> Error {
    match process.is_some_and(Process::last_printed_rubbish) {
        true => Error::Rubbish,
        false => Error::Silent(launch.timeout),
    }
}

impl Connection {
    pub(super) async fn open(launch: Launch) -> Result<Self, Error> {
        let mut process = None;
        // The handshake goes first, since older servers ignore or die of what replaced it.
        let greeting = async {
            match greet(&launch, ClientLifecycleMode::Initialize, &mut process).await {
                Err(refusal @ Error::Refused(_)) => {
                    let mode = ClientLifecycleMode::Discover {
                        preferred_versions: vec![ProtocolVersion::LATEST],
                    };
                    greet(&launch, mode, &mut process).await.or(Err(refusal))
                }
                greeted => greeted,
            }
        };
        let service = tokio::time::timeout(launch.timeout, greeting).await;
        let service = service.map_err(|_| silence(&launch, process.as_ref()))??;
        let connection = Self { service, process, launch, tools: RefCell::default() };
        connection.list_tools().await?;
        Ok(connection)
    }

    pub(super) async fn list_tools(&self) -> Result<(), Error> {
        self.service.service().tools_changed.store(false, Ordering::Relaxed);
        if self.service.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
            return Ok(());
        }
        let listing = self.service.list_all_tools_with_max_pages(MOST_PAGES);
        let listed =
            tokio::time::timeout(self.timeout(), listing).await.map_err(|_| self.silence())?;
        let mut redactor = self.launch.redactor()?;
        let adopt = |tool: Tool| RemoteTool::new(&self.launch.name, tool, &mut redactor);
        self.tools.replace(
            listed.map_err(|error| self.explain(error))?.items.into_iter().map(adopt).collect(),
        );
        Ok(())
    }

    pub(super) fn tools(&self) -> Vec<RemoteTool> {
        self.tools.borrow().clone()
    }

    pub(super) fn have_tools_changed(&self) -> bool {
        self.service.service().tools_changed.load(Ordering::Relaxed)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.service.is_transport_closed()
    }

    pub fn timeout(&self) -> Duration {
        self.launch.timeout
    }

    pub fn silence(&self) -> Error {
        silence(&self.launch, self.process.as_ref())
    }

    fn explain(&self, error: ServiceError) -> Error {
        match (error, &self.process) {
            (ServiceError::McpError(error), _) => Error::Refused(error.message.into()),
            (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(process)) => {
                process.cause_of_end()
            }
            (ServiceError::TransportSend(error), None) => unreachable(&error),
            (ServiceError::TransportClosed, None) => {
                Error::Unreachable("the connection closed".into())
            }
            (error, _) => Error::Refused(error.to_string()),
        }
    }

    /// What the server sends from now on, for as long as the receiver lives.
    pub fn listen(&self) -> mpsc::Receiver<Signal> {
        let (sender, receiver) = mpsc::channel(QUEUED_SIGNALS);
        let _ = self.service.service().signals.lock().map(|mut signals| *signals = Some(sender));
        receiver
    }

    /// Gives the result as text, and whether the tool calls it an error. Dropping the future tells
    /// the server that the call is cancelled.
    pub async fn call(&self, call: Call, approved: Approved) -> Result<(String, bool), Error> {
        if approved.text() != call.text() {
            return Err(Error::Unapproved);
        }
        let request =
            CallToolRequestParams::new(call.tool.name).with_arguments(call.arguments.object);
        let result = self.service.call_tool(request).await.map_err(|error| self.explain(error))?;
        let mut parts: Vec<_> = result.content.iter().map(|block| as_text(&json!(block))).collect();
        if parts.is_empty() {
            parts.extend(result.structured_content.as_ref().map(Value::to_string));
        }
        Ok((parts.join("\n"), result.is_error == Some(true)))
    }
}

/// Images and other binary parts cannot be redacted, so they are only named.
fn as_text(block: &Value) -> String {
    let inner = block.get("resource").unwrap_or(block);
    let field = |name: &str| inner[name].as_str();
    match (field("text"), field("data").or(field("blob"))) {
        (Some(text), _) => text.to_owned(),
        (None, Some(encoded)) => {
            let size = text::size(encoded.len() as u64 * 3 / 4);
            format!("[{}, {size}, left out]", field("mimeType").unwrap_or("binary data"))
        }
        (None, None) => {
            format!("[{}: {}]", field("name").unwrap_or("link"), field("uri").unwrap_or_default())
        }
    }
}
