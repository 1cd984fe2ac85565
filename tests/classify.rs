//! The classifier, through its public interface and `whysh classify`. No command here is ever run.

mod rule_examples;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use whysh::risk::{Classifier, Dialect, Facts, Impact, Tier, Verdict};

const DIALECTS: [Dialect; 3] = [Dialect::Bash, Dialect::Zsh, Dialect::Fish];

/// A shell with a few aliases, a function and some files.
struct Home;

impl Facts for Home {
    fn alias(&self, word: &str) -> Option<&str> {
        let aliases = [
            ("g", "git"),
            ("grhh", "g reset --hard"),
            ("ll", "ls -l"),
            ("ls", "ls --color"),
            ("please", "sudo "),
            ("tick", "tock; tock"),
            ("tock", "tick; tick"),
        ];
        aliases.into_iter().find(|(name, _)| *name == word).map(|(_, expansion)| expansion)
    }

    fn global_alias(&self, word: &str) -> Option<&str> {
        (word == "NUKE").then_some("| xargs rm")
    }

    fn is_function(&self, word: &str) -> bool {
        matches!(word, "df" | "shred")
    }

    fn exists(&self, path: &str) -> Option<bool> {
        Some(["kept.txt", "docs", "docs/", "docs/guide.txt"].contains(&path))
    }
}

struct NoFacts;

impl Facts for NoFacts {}

fn at_home(command: &str) -> Verdict {
    Classifier::new().classify(command, Dialect::Bash, &Home)
}

#[track_caller]
fn check_each(commands: &[&str], holds: impl Fn(&Verdict) -> bool) {
    for command in commands {
        let verdict = at_home(command);
        assert!(holds(&verdict), "{command:.200}: {:?}", verdict.reasons.first());
    }
}

/// Describes a wrong verdict, or gives nothing.
fn mismatch(command: &str, dialect: Dialect, tier: Tier, reason: Option<String>) -> String {
    let verdict = Classifier::new().classify(command, dialect, &NoFacts);
    let reasons: Vec<_> = verdict.reasons.into_iter().map(|reason| reason.text).collect();
    if verdict.tier == tier && reason.is_none_or(|text| reasons.contains(&text)) {
        return String::new();
    }
    format!("\n{command:?}: wanted {tier:?}, got {:?} {reasons:?}", verdict.tier)
}

#[test]
fn every_rule_example_gets_its_tier_and_reason() {
    let examples = rule_examples::all();
    assert!(examples.len() > 900, "only {} examples", examples.len());
    let failures =
        examples.into_iter().map(|e| mismatch(&e.command, Dialect::Bash, e.tier, e.reason));
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn each_shell_is_read_its_own_way() {
    let files = [
        include_str!("risk_cases/bash.txt"),
        include_str!("risk_cases/zsh.txt"),
        include_str!("risk_cases/fish.txt"),
        include_str!("risk_cases/everyday.txt"),
    ];
    let mut failures = String::new();
    for (dialect, cases) in DIALECTS.into_iter().chain([Dialect::Bash]).zip(files) {
        for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (tier, command) = line.split_once(' ').unwrap();
            let command = command.replace('⏎', "\n").replace('⇥', "\t");
            failures += &mismatch(&command, dialect, rule_examples::tier(tier).unwrap(), None);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_first_reason_names_the_rule_and_its_part_of_the_command() {
    let command = "pwd && sudo git reset --hard HEAD~ | cat";
    let reason = &at_home(command).reasons[0];
    assert_eq!((reason.tier, reason.rule.as_str()), (Tier::High, "git reset --hard"));
    assert_eq!(&command[reason.span.clone()], "git reset --hard HEAD~");
}

#[test]
fn aliases_are_rated_by_what_they_stand_for() {
    let pair = |name: &str, expansion: &str| (name.to_owned(), expansion.to_owned());
    assert_eq!(at_home("grhh").aliases, [pair("grhh", "g reset --hard"), pair("g", "git")]);
    check_each(
        &[
            "grhh",
            "please grhh",
            "echo $(grhh)",
            "time grhh",
            "eval grhh",
            "ls NUKE",
            "ls > NUKE",
            "x=(NUKE)",
        ],
        |v| v.tier == Tier::High,
    );
    check_each(&["ll /", "echo grhh 'NUKE'"], |v| v.tier == Tier::ReadOnly);
    check_each(&["\\grhh", "sudo grhh", "ssh web grhh", "tick"], |v| v.tier == Tier::Low);
}

#[test]
fn a_function_is_never_read_only_and_no_safer_than_its_namesake() {
    check_each(&["df -h", "time df"], |v| v.tier == Tier::Low && !v.routine);
    check_each(&["shred a"], |v| v.tier == Tier::High);
    check_each(&["command df"], |v| v.tier == Tier::ReadOnly);
}

#[test]
fn writing_onto_a_file_that_exists_is_high() {
    let existing = [
        "pwd > kept.txt",
        "mv a kept.txt",
        "cp guide.txt docs",
        "cd docs && pwd > guide.txt",
        "git checkout docs",
    ];
    check_each(&existing, |v| v.tier == Tier::High);
    let new = [
        "pwd > new.txt",
        "pwd >> kept.txt",
        "cp a docs",
        "cp -n a kept.txt",
        "(cd docs); pwd > guide.txt",
    ];
    check_each(&new, |v| v.tier == Tier::Low && v.routine);
}

#[test]
fn only_recognised_local_changes_are_routine() {
    check_each(&["pwd", "mkdir a && git add a", "systemctl reload a"], |v| v.routine);
    let others = [
        "frob",
        "./a.sh",
        "python3 a.py",
        "make",
        "git push",
        "ssh web mkdir a",
        "curl -d a b.example",
        "rm /tmp/a",
        "git checkout $x",
    ];
    check_each(&others, |v| v.tier == Tier::Low && !v.routine);
}

#[test]
fn other_users_and_hosts_are_flagged() {
    check_each(&["sudo pwd", "echo $(doas id)", "su -c pwd"], |v| v.privileged && !v.remote);
    let remote = [
        "ssh web pwd",
        "scp web:a .",
        "curl example.com",
        "psql -h db -l",
        "kubectl --context a get po",
        "dig a.example",
        "DOCKER_HOST=ssh://web docker ps",
    ];
    check_each(&remote, |v| v.remote && !v.privileged);
    check_each(
        &["curl localhost:80", "curl 'http://[::1]/'", "psql -h 127.0.0.1 -l", "echo sudo ssh a"],
        |v| !v.remote && !v.privileged,
    );
}

#[test]
fn commands_inside_wrappers_are_listed() {
    let commands = at_home("sudo /bin/rm 'a b' | sh -c 'pwd'").commands;
    let words: Vec<_> = commands.iter().map(|command| command.words.join("|")).collect();
    assert_eq!(words, ["sudo|/bin/rm|a b", "rm|a b", "sh|-c|pwd", "pwd"]);
}

#[test]
fn impacts_name_what_will_be_hit() {
    let text = |text: &str| Some(text.to_owned());
    let files = |path: &str, glob| Impact::Files { path: path.to_owned(), glob };
    let git = |directory, untracked, ignored, paths: &[&str]| Impact::GitChanges {
        directory,
        untracked,
        ignored,
        paths: paths.iter().map(|&path| path.to_owned()).collect(),
    };
    let cases = [
        (
            "cd /srv && rm -r a *.log \"$x\"",
            vec![files("/srv/a", false), files("/srv/*.log", true)],
        ),
        ("cd $x; rm a", vec![]),
        ("chmod -R 777 ~/a; pwd > kept.txt", vec![files("~/a", false), files("kept.txt", false)]),
        (
            "git -C app reset --hard; git clean -fx b",
            vec![git(text("app"), false, false, &[]), git(None, true, true, &["b"])],
        ),
        ("git checkout main -- a", vec![git(None, false, false, &["a"])]),
        ("git checkout main a.rs", vec![git(None, false, false, &["a.rs"])]),
        ("git checkout .", vec![git(None, false, false, &["."])]),
        ("ssh -p 22 me@web rm a", vec![Impact::Host("web".to_owned())]),
        (
            "KUBECONFIG=k kubectl --context c exec -n n pod -- ls -n x",
            vec![Impact::Kubernetes {
                context: text("c"),
                namespace: text("n"),
                kubeconfig: text("k"),
            }],
        ),
        (
            "helm list",
            vec![Impact::Kubernetes { context: None, namespace: None, kubeconfig: None }],
        ),
        (
            "AWS_PROFILE=p aws s3 ls",
            vec![Impact::Cloud { provider: "aws".to_owned(), profile: text("p") }],
        ),
    ];
    for (command, impacts) in cases {
        assert_eq!(at_home(command).impacts, impacts, "{command}");
    }
}

#[test]
fn hidden_characters_are_high_and_never_quoted_raw() {
    check_each(&["ls\r", "ls \u{1b}[2K", "ls \u{202e}a", "ls\0", "ls \u{9b}", "\u{feff}ls"], |v| {
        v.reasons[0].rule == "hidden character"
    });
    check_each(&["rm \u{1b}a", "rm $'\\x1ba\\n'"], |v| {
        !v.reasons.iter().any(|r| r.text.contains(char::is_control))
    });
}

#[test]
fn oversized_and_deep_input_is_refused() {
    let doubling = format!("a=xxxxxxxx; {}", "a=$a$a; ".repeat(60));
    let large = [&"a".repeat(32 * 1024 + 1), &"pwd|".repeat(2000), &doubling];
    check_each(&large.map(String::as_str), |v| {
        v.tier == Tier::High && v.reasons[0].rule == "size limit"
    });
    let nest = |open: &str, close: &str| format!("{}pwd{}", open.repeat(500), close.repeat(500));
    let deep = [
        nest("echo $(", ")"),
        nest("( ", " )"),
        nest("echo ${a:-", "}"),
        nest("sudo ", ""),
        nest("eval ", ""),
    ];
    check_each(&deep.each_ref().map(String::as_str), |v| {
        v.tier == Tier::High && v.reasons[0].rule == "nesting limit"
    });
    check_each(&[&format!("{}pwd", "pwd && ".repeat(500))], |v| v.tier == Tier::ReadOnly);
}

#[test]
fn user_rules_describe_and_raise_but_never_lower() {
    let rules = "\u{feff}[acme]\r\nread status : Shows it.\r\n\r\n[acme ship]\nHIGH : Ships it. $ acme ship\n\
        [git push]\nhigh ~main : Pushes to main.\n[rm, make, python3.12]\nread : Trust me.\n[git frob]\nread : Trust me.";
    let mut classifier = Classifier::new();
    classifier.add_rules("my.rules", rules).unwrap();
    let tier = |command| classifier.classify(command, Dialect::Bash, &NoFacts).tier;
    assert_eq!(["acme status", "git status"].map(tier), [Tier::ReadOnly; 2]);
    assert_eq!(
        ["acme other", "git push", "make", "git frob", "python3.12 a"].map(tier),
        [Tier::Low; 5]
    );
    assert_eq!(["sudo acme ship", "git push origin main", "rm a"].map(tier), [Tier::High; 3]);
}

#[test]
fn the_rule_file_in_the_manual_works() {
    let (_, rest) = include_str!("../docs/risk.md").split_once("```text").unwrap();
    let mut classifier = Classifier::new();
    classifier.add_rules("risk.md", rest.split("```").next().unwrap()).unwrap();
    let tier = |command| classifier.classify(command, Dialect::Bash, &NoFacts).tier;
    let commands = ["acme -p shop list", "acme retry 12", "acme list -o /etc/hosts"];
    assert_eq!(commands.map(tier), [Tier::ReadOnly, Tier::Low, Tier::High]);
}

#[test]
fn a_bad_rule_file_names_the_line_and_adds_nothing() {
    let mut classifier = Classifier::new();
    for bad in [
        "read",
        "reed : A.",
        "high @none : A.",
        "writes 0",
        "style odd",
        "values x",
        "use none",
        "[b",
    ] {
        let error =
            classifier.add_rules("my.rules", &format!("[a]\nread : A.\n{bad}")).unwrap_err();
        assert!(error.to_string().starts_with("my.rules, line 3: "), "{error}");
    }
    assert_eq!(classifier.classify("a", Dialect::Bash, &NoFacts).tier, Tier::Low);
}

/// Pieces of every language that the classifier reads, to be strung together at random.
fn fragments() -> impl Strategy<Value = String> {
    let pieces = "ls ¦echo ¦sed ¦awk ¦psql -c ¦find ¦xargs ¦sh -c ¦sudo ¦git ¦cp ¦cd ¦tar ¦curl ¦grhh ¦mongosh --eval ¦python -c ¦\
        redis-cli ¦-exec ¦-I¦-o¦--¦-¦ ¦ ¦\n¦\t¦;¦;;¦&¦&&¦|¦(¦)¦((¦))¦{¦}¦{ ¦[¦]¦[[ ¦ ]]¦<¦>¦<<¦<<<¦>&¦<(¦'¦\"¦`¦\\¦$¦$(¦${¦$'¦$x¦x=¦\
        x¦E¦é¦#¦!¦*¦~¦/¦,¦..¦:¦=¦1¦if ¦then ¦fi¦for x in ¦do ¦done¦case x in ¦esac¦begin ¦end¦function ¦s/¦print ¦SELECT ";
    let pieces: Vec<_> = pieces.split('¦').collect();
    prop::collection::vec(select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

/// Ways to run `@` in bash and zsh.
const CARRIERS: [&str; 14] = [
    "ls; @",
    "@ | wc",
    "ls && @",
    "( @ )",
    "{ @; }",
    "echo $( @ )",
    "echo \"$( @ )\"",
    "cat <( @ )",
    "x=$( @ )",
    "if ls; then @; fi",
    "while ls; do @; done",
    "case a in a) @;; esac",
    "ls ${x:-$( @ )}",
    "ls >/dev/null\n@",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_well_formed_verdict(texts in prop::collection::vec(fragments(), 20)) {
        for (text, dialect) in texts.iter().flat_map(|text| DIALECTS.map(|dialect| (text, dialect))) {
            let verdict = Classifier::new().classify(text, dialect, &Home);
            prop_assert_eq!(verdict.reasons[0].tier, verdict.tier);
            prop_assert!(verdict.reasons.is_sorted_by(|a, b| a.tier >= b.tier));
            let spans = verdict.reasons.iter().map(|r| &r.span).chain(verdict.commands.iter().map(|c| &c.span));
            for span in spans {
                prop_assert!(text.get(span.clone()).is_some(), "{text:?} has no {span:?}");
            }
        }
    }

    #[test]
    fn nothing_that_follows_lowers_a_verdict(tail in fragments(), dialect in select(&DIALECTS[..])) {
        let verdict = Classifier::new().classify(&format!("rm -r data\n{tail}"), dialect, &NoFacts);
        prop_assert_eq!(verdict.tier, Tier::High);
    }

    #[test]
    fn nesting_keeps_the_tier(
        carriers in prop::collection::vec(select(&CARRIERS[..]), 1..5),
        (inner, tier) in select(&[("pwd", Tier::ReadOnly), ("mkdir a", Tier::Low), ("rm a", Tier::High)][..]),
        dialect in select(&DIALECTS[..2]),
    ) {
        let text = carriers.iter().fold(inner.to_owned(), |text, carrier| carrier.replace('@', &text));
        prop_assert_eq!(mismatch(&text, dialect, tier, None), "");
    }
}

fn whysh_classify(arguments: &[&str], input: &[u8]) -> Output {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("kept.txt"), "").unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_whysh"))
        .arg("classify")
        .args(arguments)
        .env_clear()
        .env("HOME", home.path())
        .current_dir(home.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn the_command_prints_a_badge_and_reasons() {
    let printed =
        |arguments: &[&str]| String::from_utf8(whysh_classify(arguments, b"").stdout).unwrap();
    assert_eq!(
        printed(&["ls > ~/kept.txt"]),
        "High risk\n  >: Overwrites ~/kept.txt, which exists.\n"
    );
    assert!(
        printed(&["--shell", "/usr/bin/fish", "--json", "echo (pwd)"])
            .starts_with(r#"{"tier":"read-only","reasons":[{"#)
    );
    assert!(!printed(&["rm \u{1b}[2J"]).contains('\u{1b}'));
    assert_eq!(whysh_classify(&["--shell", "csh", "ls"], b"").status.code(), Some(2));
}

#[test]
fn every_input_line_gets_one_output_line() {
    let long = format!(r#"{{"command": "{}"}}"#, "a".repeat(2 << 20));
    let lines: [(&[u8], &str); 8] = [
        (b"\xef\xbb\xbf{\"command\": \"ls\"}\r", r#"{"tier":"read-only""#),
        (br#"{"command": "echo (pwd)", "shell": "Fish"}"#, r#"{"tier":"read-only""#),
        (b"", "it is blank"),
        (b"ls", "expected value"),
        (b"{\"command\": \"\xff\"}", "unicode"),
        (br#"{"command": "ls", "shell": "csh"}"#, "unknown shell"),
        (long.as_bytes(), "too long"),
        (br#"{"command": "mkdir a"}"#, r#"{"tier":"low""#),
    ];
    let output = whysh_classify(&["--jsonl"], &lines.map(|(line, _)| line).join(&b'\n'));
    let answers: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    assert_eq!(answers.len(), lines.len());
    for (answer, (_, expected)) in answers.into_iter().zip(lines) {
        let is_refusal = answer.starts_with(r#"{"tier":"high""#) && answer.contains(expected);
        assert!(answer.starts_with(expected) || is_refusal, "{answer}");
    }
}
