//! The outline of a script, and its grammar by tree-sitter.

use std::cell::RefCell;

use tree_sitter::{Parser, TreeCursor};

use super::{MAX_DEPTH, Node, Parsed, SyntaxError};

const UNBALANCED: SyntaxError = SyntaxError::Invalid("a block or operator is incomplete");

/// Scripts with more pieces than this are refused, since tree-sitter is slow on very long pipelines.
const MAX_PIECES: usize = 1000;

/// Stands for one scanned piece. No keyword contains it.
const PLACEHOLDER: &str = "z";

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the runtime");
        parser
    });
}

/// Keywords and operators in bash's grammar, around placeholders.
#[derive(Default)]
pub struct Outline {
    text: String,
    pub pieces: Vec<Node>,
    after_command: bool,
    /// One command follows another with nothing between them.
    broken: bool,
}

impl Outline {
    pub fn is_after_command(&self) -> bool {
        self.after_command
    }

    pub fn is_before_pipeline(&self) -> bool {
        !self.after_command && !self.text.ends_with("| ")
    }

    /// Adds text that a command may follow.
    pub fn push(&mut self, text: &str) {
        let opens = matches!(text, "(" | "{" | "if" | "while" | "until");
        self.broken |= opens && self.after_command;
        self.text.push_str(text);
        self.text.push(' ');
        self.after_command = false;
    }

    /// Adds text that ends a command.
    pub fn push_ending(&mut self, text: &str) {
        self.push(text);
        self.after_command = true;
    }

    /// Adds a keyword or bracket that ends a list of commands.
    pub fn close(&mut self, text: &str) -> Parsed<()> {
        if self.after_command {
            self.push(";");
        }
        if !self.text.ends_with("; ") && !self.text.ends_with(" & ") {
            return Err(UNBALANCED);
        }
        self.push_ending(text);
        Ok(())
    }

    pub fn place(&mut self, before: &str, piece: Node, after: &str) {
        self.broken |= self.after_command;
        self.push(before);
        self.push_ending(PLACEHOLDER);
        self.pieces.push(piece);
        if !after.is_empty() {
            self.push(after);
        }
    }

    pub fn into_tree(self, depth: usize) -> Parsed<Node> {
        if self.broken {
            return Err(UNBALANCED);
        }
        if self.pieces.len() > MAX_PIECES {
            return Err(SyntaxError::TooLong);
        }
        // A lone command has no grammar to check.
        if self.text.trim() == PLACEHOLDER {
            return Ok(Node::Sequence(self.pieces));
        }
        let tree = PARSER.with_borrow_mut(|parser| parser.parse(self.text.clone() + "\n", None));
        let tree = tree.filter(|tree| !tree.root_node().has_error()).ok_or(UNBALANCED)?;
        let mut builder = Builder { outline: &self.text, pieces: self.pieces.into_iter() };
        let nodes = builder.children(&mut tree.walk(), depth)?;
        if builder.pieces.next().is_some() { Err(UNBALANCED) } else { Ok(Node::Sequence(nodes)) }
    }
}

struct Builder<'a> {
    outline: &'a str,
    pieces: std::vec::IntoIter<Node>,
}

impl Builder<'_> {
    /// Builds the children of the cursor's node, and leaves the cursor there.
    fn children(&mut self, cursor: &mut TreeCursor, depth: usize) -> Parsed<Vec<Node>> {
        if depth > MAX_DEPTH {
            return Err(SyntaxError::TooDeep);
        }
        let mut nodes = Vec::new();
        if !cursor.goto_first_child() {
            return Ok(nodes);
        }
        // `a && b && c` nests to the left; it is flattened so that a long chain is not a deep one.
        let mut lists = 0;
        loop {
            let node = cursor.node();
            if node.kind() == "list" && cursor.goto_first_child() {
                if lists == 0 {
                    nodes.push(Node::Branches(Vec::new()));
                }
                lists += 1;
                continue;
            }
            if let Some(built) = self.node(cursor, depth)? {
                match nodes.last_mut() {
                    Some(Node::Branches(chain)) if lists > 0 => chain.push(built),
                    _ => nodes.push(built),
                }
            } else if node.kind() == "&" {
                let background = nodes.pop();
                nodes.push(Node::Subshell(background.into_iter().collect()));
            }
            while !cursor.goto_next_sibling() {
                cursor.goto_parent();
                if lists == 0 {
                    return Ok(nodes);
                }
                lists -= 1;
            }
        }
    }

    fn node(&mut self, cursor: &mut TreeCursor, depth: usize) -> Parsed<Option<Node>> {
        let node = cursor.node();
        if self.outline.get(node.byte_range()).map(str::trim) == Some(PLACEHOLDER) {
            return self.pieces.next().map(Some).ok_or(UNBALANCED);
        }
        let (group, deeper): (fn(Vec<Node>) -> Node, usize) = match node.kind() {
            // A keyword that tree-sitter took for a program.
            "command" => return Err(UNBALANCED),
            _ if node.child_count() == 0 => return Ok(None),
            "pipeline" => (Node::Pipeline, 1),
            "subshell" => (Node::Subshell, 1),
            "for_statement" | "while_statement" => (Node::Loop, 1),
            "do_group" => (Node::Sequence, 0),
            _ => (Node::Branches, 1),
        };
        Ok(Some(group(self.children(cursor, depth + deeper)?)))
    }
}
