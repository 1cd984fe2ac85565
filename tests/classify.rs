//! The classifier, through its public interface. No command here is ever run.

mod rule_examples;

use whysh::risk::{Classifier, Dialect, Facts};

struct NoFacts;

impl Facts for NoFacts {}

#[test]
fn every_rule_example_gets_its_tier_and_reason() {
    let classifier = Classifier::new();
    let mut failures = String::new();
    for example in rule_examples::all() {
        let verdict = classifier.classify(&example.command, Dialect::Bash, &NoFacts);
        let reasons: Vec<_> = verdict.reasons.into_iter().map(|reason| reason.text).collect();
        if verdict.tier != example.tier
            || example.reason.is_some_and(|text| !reasons.contains(&text))
        {
            failures += &format!(
                "{}: wanted {:?}, got {:?} {reasons:?}\n",
                example.command, example.tier, verdict.tier
            );
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}
