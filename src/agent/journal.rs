//! Writes to the store in order, and keeps what a full disk refuses until it can be written.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::redact::Redacted;
use crate::store::{self, AuditRecord, Store, Turn};

const RETRY_TIME: Duration = Duration::from_secs(2);
const DAY_SECONDS: i64 = 86_400;

#[derive(Clone)]
pub enum Write {
    Audit(AuditRecord<Redacted>),
    /// With the days after which other conversations go; none if 0.
    Turn(Turn, u32),
}

#[derive(Clone, Default)]
pub struct Journal {
    pending: Arc<Mutex<VecDeque<Write>>>,
    /// Held while writing, so that writes keep their order.
    writing: Arc<Mutex<()>>,
    retrying: Arc<AtomicBool>,
}

impl Journal {
    fn pending(&self) -> MutexGuard<'_, VecDeque<Write>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn queue(&self, write: Write) -> &Self {
        self.pending().push_back(write);
        self
    }

    /// Starts to write all that is queued, and goes on even if the future is dropped.
    pub fn write_all(&self) -> impl Future<Output = Result<(), String>> + use<> {
        let journal = self.clone();
        let attempt = tokio::spawn(async move {
            let result = journal.flush().await.map_err(|error| error.to_string());
            if result.is_err() && !journal.retrying.swap(true, Ordering::Relaxed) {
                tokio::spawn(journal.retry());
            }
            result
        });
        async { attempt.await.map_err(|error| error.to_string())? }
    }

    async fn retry(self) {
        loop {
            tokio::time::sleep(RETRY_TIME).await;
            if self.flush().await.is_ok() {
                return self.retrying.store(false, Ordering::Relaxed);
            }
        }
    }

    async fn flush(&self) -> Result<(), store::Error> {
        if self.pending().is_empty() {
            return Ok(());
        }
        let journal = self.clone();
        Store::with(move |store| {
            let _writing = journal.writing.lock();
            let next = || journal.pending().front().cloned();
            while let Some(write) = next() {
                match write {
                    Write::Audit(record) => store.write_audit(&record)?,
                    Write::Turn(turn, keep_days) => {
                        store.write_turn(&turn)?;
                        if keep_days > 0 {
                            store.delete_before(turn.time - i64::from(keep_days) * DAY_SECONDS)?;
                        }
                    }
                }
                journal.pending().pop_front();
            }
            Ok(())
        })
        .await
    }
}
