//! SQL, and the backslash and dot commands of its clients.

use sqlparser::ast::{BinaryOperator, Expr, Statement};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Finding, not_understood, note};
use crate::risk::rules::{Action, listed};
use crate::risk::verdict::Level;

/// Bound the parser's stack and time; a statement beyond them is judged by its keywords, and never Read-only.
const MAX_TOKENS: usize = 600;
const MAX_RECURSION: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Sql {
    Postgres,
    Mysql,
    Sqlite,
    Generic,
}

impl Sql {
    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Postgres => &PostgreSqlDialect {},
            Self::Mysql => &MySqlDialect {},
            Self::Sqlite => &SQLiteDialect {},
            Self::Generic => &GenericDialect {},
        }
    }

    pub fn inspect(self, text: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut sql = String::new();
        for line in text.lines() {
            // Only between statements can a line not be the inside of a string or a comment.
            let between = sql.trim_end().is_empty() || sql.trim_end().ends_with(';');
            let quoted = line.contains(['\'', '"', '$', '`', ';']) || line.contains("*/");
            if between && line.trim_start().starts_with(['\\', '.']) {
                // mysql's backslash commands mean other things, such as a new delimiter.
                findings.extend(
                    client_command(line.trim())
                        .or_else(|| (self == Self::Mysql).then(not_understood)),
                );
                if !quoted || sql.trim_end().is_empty() && !line.contains(';') {
                    continue;
                }
                findings.push(not_understood());
            }
            sql.push_str(line);
            sql.push('\n');
        }
        if self == Self::Mysql {
            sql = sql.replace("\\G", ";");
        }
        // Servers and clients differ on backslashes, nested and executable comments, and `--` without a blank.
        let tight_comment = sql.split("--").skip(1).any(|rest| !rest.starts_with([' ', '\n']));
        if sql.contains('\\') || sql.contains("/*") || self != Self::Postgres && tight_comment {
            findings.push(not_understood());
        }
        let Ok(mut tokens) = Tokenizer::new(self.dialect(), &sql).tokenize() else {
            return vec![not_understood()];
        };
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        for statement in tokens.split(|token| *token == Token::SemiColon) {
            findings.extend(self.statement(statement));
        }
        findings
    }

    fn parse(self, tokens: &[Token]) -> Option<Statement> {
        let tokens = (tokens.len() <= MAX_TOKENS).then(|| tokens.to_vec())?;
        let parser = Parser::new(self.dialect()).with_recursion_limit(MAX_RECURSION);
        let mut statements = parser.with_tokens(tokens).parse_statements().ok()?;
        statements.pop().filter(|_| statements.is_empty())
    }

    fn statement(self, tokens: &[Token]) -> Option<Finding> {
        let words: Vec<String> = tokens.iter().map(keyword).collect();
        let verb = words.iter().find(|word| !word.is_empty()).or(words.first())?.as_str();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let found = |level, reason| Some(note(level, verb, reason));
        match verb {
            "DROP" | "TRUNCATE" => {
                found(Level::High, "Destroys database objects or all their rows.")
            }
            "GRANT" | "REVOKE" | "REASSIGN" => {
                found(Level::High, "Changes who may access the database.")
            }
            "CREATE" | "ALTER" | "SET" | "RENAME"
                if words.get(1).is_some_and(|word| listed("@sql-access-object", word)) =>
            {
                found(Level::High, "Changes accounts or the server's settings.")
            }
            "ALTER" if has(&["DROP", "DELETE", "TRUNCATE", "DISABLE"]) => {
                found(Level::High, "Drops or disables part of a table.")
            }
            "SHUTDOWN" | "KILL" | "STOP" | "RESET" | "PURGE" => {
                found(Level::High, "Stops the server or its sessions, or discards its logs.")
            }
            "COPY" if has(&["PROGRAM"]) => {
                found(Level::High, "Runs a program on the database server.")
            }
            "DO" | "BEGIN" if tokens.iter().any(is_destructive_block) => {
                found(Level::High, "Runs a block that destroys data.")
            }
            "DELETE" | "UPDATE" => self.change(tokens, verb, has(&["WHERE"])),
            "BEGIN" | "COMMIT" | "ROLLBACK" | "END" if tokens.len() == 1 => None,
            "USE" if tokens.len() == 2 => None,
            "PRAGMA" if is_reading_pragma(tokens, &words) => None,
            "SELECT" | "WITH" | "VALUES" | "TABLE" | "EXPLAIN" | "SHOW" | "DESCRIBE" | "DESC" => {
                self.query(tokens, &words, verb)
            }
            _ => found(Level::Ask, "May change the database."),
        }
    }

    fn change(self, tokens: &[Token], verb: &str, has_where: bool) -> Option<Finding> {
        let narrow = match self.parse(tokens) {
            Some(Statement::Delete(delete)) => delete.selection.is_some_and(|e| is_narrow(&e)),
            Some(Statement::Update(update)) => update.selection.is_some_and(|e| is_narrow(&e)),
            _ => has_where,
        };
        Some(match narrow {
            true => note(Level::Ask, verb, "Changes or deletes the rows that match."),
            false => note(Level::High, verb, "Changes or deletes every row."),
        })
    }

    fn query(self, tokens: &[Token], words: &[String], verb: &str) -> Option<Finding> {
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let is_analyze = |token: &Token| matches!(token, Token::Word(word) if matches!(&*word.value.to_ascii_lowercase(), "analyze" | "analyse"));
        let analyses = verb != "SHOW" && tokens.iter().any(is_analyze);
        let only_describes = matches!(verb, "EXPLAIN" | "DESCRIBE" | "DESC") && !analyses;
        let calls = tokens.windows(3).filter_map(|window| match window {
            // In another schema, a familiar name is someone else's function.
            [Token::Period, Token::Word(word), Token::LParen] => Some(format!(".{}", word.value)),
            [_, Token::Word(word), Token::LParen] => Some(word.value.to_ascii_lowercase()),
            _ => None,
        });
        let unknown_calls: Vec<_> =
            calls.filter(|name| !listed("@sql-reading-call", name)).collect();
        if let Some(name) = unknown_calls
            .iter()
            .find(|name| listed("@sql-harmful-call", name.trim_start_matches('.')))
        {
            return Some(note(
                Level::High,
                name,
                "Ends sessions, drops state or reaches the server's files.",
            ));
        }
        if words.iter().any(|word| {
            matches!(word.as_str(), "PG_SHADOW" | "PG_AUTHID" | "AUTHENTICATION_STRING")
        }) {
            return Some(note(
                Level::High,
                verb,
                "Prints password hashes; output goes to the model.",
            ));
        }
        let changes = ["DELETE", "UPDATE", "INSERT", "MERGE"].into_iter().find(|word| has(word));
        if let Some(change) = changes.filter(|_| !only_describes) {
            return Some(
                match matches!(change, "INSERT" | "MERGE") || has("WHERE") || has("FOR") {
                    true => note(Level::Ask, change, "Changes or locks rows."),
                    false => note(Level::High, change, "Changes or deletes every row."),
                },
            );
        }
        if let Some(name) = unknown_calls.first().filter(|_| !only_describes) {
            return Some(note(Level::Ask, name, "Calls a function that may change something."));
        }
        let locks = has("SHARE") || has("NEXTVAL") || has("NEXT") && has("VALUE");
        if analyses || has("INTO") || locks {
            return Some(note(
                Level::Ask,
                verb,
                "Runs, stores or locks more than a plain query does.",
            ));
        }
        // The parser knows few of the many forms of SHOW, and some servers need no `;` before a next statement.
        let parses = match verb {
            "SHOW" | "DESCRIBE" | "DESC" if self != Self::Generic || tokens.len() <= 4 => true,
            _ => matches!(
                self.parse(tokens),
                Some(
                    Statement::Query(_)
                        | Statement::Explain { .. }
                        | Statement::ExplainTable { .. }
                )
            ),
        };
        let hides_statement =
            self == Self::Generic && ["DROP", "EXEC", "TRUNCATE", "SHUTDOWN"].into_iter().any(has);
        (!parses || hides_statement).then(not_understood)
    }
}

/// An unquoted word in capitals; nothing for any other token.
fn keyword(token: &Token) -> String {
    match token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_ascii_uppercase(),
        _ => String::new(),
    }
}

fn is_destructive_block(token: &Token) -> bool {
    let Token::DollarQuotedString(block) = token else { return false };
    let body = block.value.to_ascii_uppercase();
    ["DROP ", "TRUNCATE ", "DELETE "].iter().any(|verb| body.contains(verb))
}

fn is_reading_pragma(tokens: &[Token], words: &[String]) -> bool {
    let name = words.get(1).map_or("", String::as_str);
    let takes_table = listed("@sqlite-describing-pragma", name) && !tokens.contains(&Token::Eq);
    takes_table || tokens.len() == 2 && listed("@sqlite-setting-pragma", name)
}

/// Whether a condition can leave out any rows, unlike `1 = 1`.
fn is_narrow(condition: &Expr) -> bool {
    match condition {
        Expr::Value(_) | Expr::IsNotNull(_) => false,
        Expr::Nested(inner) => is_narrow(inner),
        Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
            is_narrow(left) && is_narrow(right)
        }
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
            is_narrow(left) || is_narrow(right)
        }
        Expr::BinaryOp { left, right, .. } => {
            left != right && (is_narrow(left) || is_narrow(right))
        }
        _ => true,
    }
}

/// A psql or mysql backslash command, or an sqlite3 dot command.
fn client_command(line: &str) -> Option<Finding> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    match name {
        "\\!" | ".shell" | ".system" => Some(Finding::Shell(rest.to_owned())),
        "\\o" | ".output" | ".once" | ".backup" | ".save" if !rest.is_empty() => {
            Some(Finding::File(Action::Writes, rest.trim_matches(['\'', '"', ' ']).to_owned()))
        }
        ".restore" | "\\password" => {
            Some(note(Level::High, name, "Replaces the database or a password."))
        }
        _ if listed("@sql-reading-command", name) && !line[1..].contains(['\\', '`', '|']) => None,
        _ => Some(note(Level::Ask, name, "This client command may change something.")),
    }
}
