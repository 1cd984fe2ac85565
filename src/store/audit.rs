//! The record of every decision on a card.

use rusqlite::params;
use serde::Serialize;

use super::{Error, Store};
use crate::redact::Redacted;

/// Written with `Redacted` text and read back with `String`.
#[derive(Clone, Debug, Serialize)]
pub struct AuditRecord<T> {
    #[serde(skip)]
    pub id: String,
    #[serde(serialize_with = "as_timestamp")]
    pub time: i64,
    pub host: T,
    pub directory: T,
    pub command: T,
    pub tier: T,
    pub origin: T,
    pub decision: T,
    pub justification: Option<T>,
    #[serde(rename = "exit_status")]
    pub status: Option<i32>,
}

fn as_timestamp<S: serde::Serializer>(seconds: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&jiff::Timestamp::from_second(*seconds).unwrap_or_default())
}

impl Store {
    /// Writing a record again fills in how its command ended.
    pub fn write_audit(&mut self, record: &AuditRecord<Redacted>) -> Result<(), Error> {
        self.0.execute(
            "INSERT INTO audit (id, time, host, directory, command, tier, origin, decision, justification, status)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET decision = excluded.decision, status = excluded.status",
            params![
                record.id,
                record.time,
                record.host.as_str(),
                record.directory.as_str(),
                record.command.as_str(),
                record.tier.as_str(),
                record.origin.as_str(),
                record.decision.as_str(),
                record.justification.as_ref().map(Redacted::as_str),
                record.status,
            ],
        )?;
        Ok(())
    }

    pub fn audit(&self) -> Result<Vec<AuditRecord<String>>, Error> {
        let mut query = self.0.prepare("SELECT * FROM audit ORDER BY time, number")?;
        let rows = query.query_map([], |row| {
            Ok(AuditRecord {
                id: row.get("id")?,
                time: row.get("time")?,
                host: row.get("host")?,
                directory: row.get("directory")?,
                command: row.get("command")?,
                tier: row.get("tier")?,
                origin: row.get("origin")?,
                decision: row.get("decision")?,
                justification: row.get("justification")?,
                status: row.get("status")?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
