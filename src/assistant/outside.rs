//! Requests from `whysh mcp`. One that needs the user shows a notice and waits for the hotkey; it
//! never takes the terminal by itself.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Mutex, mpsc, oneshot};

use super::{Assistant, Report, Turn};
use crate::agent::{Agent, Answer, Asked, Live};
use crate::link::ToWrapper;
use crate::mcp::{Request, Wish};
use crate::redact::Redacted;
use crate::shell::Door;
use crate::ui;

const REQUEST_BYTES: u64 = 1024 * 1024;
const REQUEST_TIME: Duration = Duration::from_secs(5);
/// The wrapper sends no news while the shell has the terminal, so a long command is looked in on.
const FOLLOW_TIME: Duration = Duration::from_millis(250);
const MOST_WAITING: usize = 8;

pub enum News {
    /// Bring the history up to date. The answer is what a full-screen program shows.
    Refresh(oneshot::Sender<Option<String>>),
    NeedsUser(Waiting),
    /// A caller has gone, which may end a notice.
    Left,
}

pub struct Waiting {
    request: Request,
    reply: oneshot::Sender<Asked>,
    has_run: Rc<Cell<bool>>,
}

/// The request that the turn is about.
struct Serving {
    turn: tokio::task::Id,
    what: String,
    has_run: Rc<Cell<bool>>,
}

#[derive(Default)]
pub struct Outside {
    is_listening: bool,
    waiting: VecDeque<Waiting>,
    serving: Option<Serving>,
    /// The user opened the overlay to answer, so it closes when they have.
    closes_overlay: bool,
    refreshing: Vec<oneshot::Sender<Option<String>>>,
    /// What the user has been told is waiting, since the terminal was last lent.
    announced: Option<String>,
    /// The news to show once the history is up to date.
    unshown: Option<Notice>,
}

enum Notice {
    Waiting(String),
    Withdrawn,
}

impl Waiting {
    fn what(&self) -> String {
        let wants = match self.request.wish {
            Wish::RunCommand { .. } => "proposes a command",
            _ => "asks to read this terminal",
        };
        format!("{} {wants}", self.request.caller.name())
    }
}

#[derive(Clone)]
struct Line {
    agent: Rc<Mutex<Agent>>,
    reports: mpsc::UnboundedSender<Report>,
}

impl Line {
    async fn accept_all(self, listener: UnixListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of descriptors, most likely.
                tokio::time::sleep(REQUEST_TIME).await;
                continue;
            };
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == nix::unistd::geteuid().as_raw()) {
                let line = self.clone();
                tokio::task::spawn_local(async move {
                    let _ = line.attend(stream).await;
                    line.tell(News::Left);
                });
            }
        }
    }

    fn tell(&self, news: News) {
        let _ = self.reports.send(Report::Outside(news));
    }

    async fn attend(&self, mut stream: UnixStream) -> io::Result<()> {
        let (input, mut output) = stream.split();
        let (mut input, mut text) = (BufReader::new(input.take(REQUEST_BYTES)), String::new());
        tokio::time::timeout(REQUEST_TIME, input.read_line(&mut text)).await??;
        let (request, has_run): (Request, Rc<Cell<bool>>) =
            (serde_json::from_str(&text)?, Rc::default());
        let answer = tokio::select! {
            answer = self.answer(&request, &has_run) => answer.unwrap_or(Err(Redacted::literal("The user stopped it."))),
            _ = input.read_u8() => return Ok(()),
            () = tokio::time::sleep(request.timeout) => Err(Redacted::literal(match has_run.get() {
                true => "Timed out: the command was approved and is still running. read_scrollback shows its output.",
                false => "Timed out: the user did not answer in their terminal, and nothing was run.",
            })),
        };
        output.write_all(&serde_json::to_vec(&answer)?).await
    }

    async fn answer(&self, request: &Request, has_run: &Rc<Cell<bool>>) -> Option<Answer> {
        loop {
            let mut agent = self.agent.lock().await;
            if let Some(answer) = agent.answer_unasked(request, self.refresh().await).await {
                return Some(answer);
            }
            drop(agent);
            let (reply, answer) = oneshot::channel();
            self.tell(News::NeedsUser(Waiting {
                request: request.clone(),
                reply,
                has_run: has_run.clone(),
            }));
            match answer.await.ok()? {
                Asked::Answer(answer) => return Some(answer),
                Asked::Consented => {}
                Asked::Running(block) => return Some(Ok(self.follow(block).await)),
            }
        }
    }

    /// Leaves the agent free meanwhile, for the user's questions and for reads.
    async fn follow(&self, block: u64) -> Redacted {
        loop {
            tokio::time::sleep(FOLLOW_TIME).await;
            self.refresh().await;
            if let Some(result) = self.agent.lock().await.result_for_outside(block).await {
                return result;
            }
        }
    }

    async fn refresh(&self) -> Option<String> {
        let (refreshed, screen) = oneshot::channel();
        self.tell(News::Refresh(refreshed));
        screen.await.ok()?
    }
}

impl Assistant {
    pub(super) fn listen(&mut self, folder: &Path) {
        if !self.outside.is_listening
            && let Ok(listener) = Door::listen(folder).and_then(UnixListener::from_std)
        {
            self.outside.is_listening = true;
            let line = Line { agent: self.agent.clone(), reports: self.reports.clone() };
            tokio::task::spawn_local(line.accept_all(listener));
        }
    }

    pub(super) fn on_outside(&mut self, news: News) {
        match news {
            News::Refresh(done) => {
                self.outside.refreshing.push(done);
                self.send(&ToWrapper::Refresh);
            }
            News::NeedsUser(waiting) if self.outside.waiting.len() >= MOST_WAITING => {
                let _ = waiting.reply.send(Asked::Answer(Err(Redacted::literal(
                    "Too many requests wait for the user already.",
                ))));
            }
            News::NeedsUser(waiting) => self.outside.waiting.push_back(waiting),
            News::Left => {}
        }
    }

    pub(super) fn on_refreshed(&mut self, prompt_at: u64) {
        let live = self.live.clone();
        let Live { history, status, .. } = &*live.borrow();
        let notice = |text: &str| ui::notice(text, history, status.at_prompt.then_some(prompt_at));
        let is_full_screen = history.modes().alternate_since.is_some();
        for done in self.outside.refreshing.drain(..) {
            let _ = done.send(is_full_screen.then(|| self.screen.emulator.text()));
        }
        let (text, redraw) = match self.outside.unshown.take().filter(|_| self.lent.is_none()) {
            None => return,
            Some(Notice::Waiting(what)) => {
                let text = format!("whysh: {what}. {} shows it.", self.decoder.hotkey);
                (notice(&text) + "\x07", false)
            }
            Some(Notice::Withdrawn) if is_full_screen => (String::new(), true),
            Some(Notice::Withdrawn) => (notice("whysh: that request was withdrawn."), false),
        };
        self.send(&ToWrapper::Notice { bytes: text.into_bytes(), redraw });
    }

    pub(super) fn is_serving_outside(&self) -> bool {
        self.turn
            .as_ref()
            .zip(self.outside.serving.as_ref())
            .is_some_and(|(turn, serving)| turn.task.id() == serving.turn)
    }

    /// Makes a turn of the first request that waits. Its card takes the focus only if the user has
    /// just asked for it, with the hotkey.
    pub(super) fn serve_outside(&mut self, is_asked_for: bool) {
        let Some(waiting) = self.outside.waiting.pop_front_if(|_| self.turn.is_none()) else {
            return;
        };
        let (what, agent, reports) = (waiting.what(), self.agent.clone(), self.reports.clone());
        let Waiting { request, mut reply, has_run } = waiting;
        let task = tokio::task::spawn_local(async move {
            tokio::select! {
                biased;
                () = reply.closed() => {}
                answer = async { agent.lock().await.ask_for_outside(request).await } => drop(reply.send(answer)),
            }
            let _ = reports.send(Report::TurnEnded(Ok(())));
        });
        self.transcript.activity.clone_from(&what);
        self.outside.serving = Some(Serving { turn: task.id(), what, has_run });
        self.outside.closes_overlay |= is_asked_for;
        self.turn = Some(Turn { task, started: Instant::now(), typed_ahead: !is_asked_for });
    }

    pub(super) fn review_outside(&mut self) {
        self.outside.waiting.retain(|waiting| !waiting.reply.is_closed());
        self.outside.closes_overlay &= self.overlay.is_some();
        if self.is_serving_outside() {
            self.outside.serving.iter().for_each(|serving| {
                serving.has_run.update(|had| (had || self.run.is_some()) && self.card.is_none())
            });
        } else if self.outside.serving.take().is_some() {
            self.end_outside_turn();
        }
        if self.overlay.is_some() {
            self.serve_outside(false);
        }
        let held = self.outside.serving.as_ref().filter(|_| self.card.is_some());
        let what = held.map(|serving| serving.what.clone()).or(self
            .outside
            .waiting
            .front()
            .map(Waiting::what));
        if self.lent.is_some() {
            self.outside.announced = None;
        } else if self.run.is_none() && self.outside.announced != what {
            self.outside.announced.clone_from(&what);
            self.outside.unshown = Some(what.map_or(Notice::Withdrawn, Notice::Waiting));
            self.send(&ToWrapper::Refresh);
        }
    }

    /// The overlay stays open over a withdrawn card, or an answer on its way would go to the shell.
    fn end_outside_turn(&mut self) {
        if let Some((keys, _)) = self.card.take() {
            self.outside.closes_overlay = false;
            let agent = self.agent.clone();
            tokio::task::spawn_local(async move { agent.lock().await.withdraw(&keys.card).await });
        }
        let is_idle =
            self.turn.is_none() && self.outside.waiting.is_empty() && !self.panel.has_draft();
        if is_idle && std::mem::take(&mut self.outside.closes_overlay) {
            self.close_overlay();
        }
    }
}
