//! What the status of a pod or a node says is wrong with it.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::Severity::{self, Critical, Warning};
use super::{list, text};

/// How long starting or stopping may take before it counts as stuck.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// A crashing container is up now and then, so a crash this recent still counts.
const RECENT: SignedDuration = SignedDuration::from_mins(15);
const STARTING: &[&str] = &["", "ContainerCreating", "PodInitializing"];
const NODE_TROUBLES: &[&str] =
    &["MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];

pub(super) type Trouble = (Severity, String);

pub(super) fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    list(pod, "/status/initContainerStatuses").iter().chain(list(pod, "/status/containerStatuses"))
}

pub(super) fn of_pod(pod: &Value, now: Timestamp) -> Option<Trouble> {
    let is_old = |object, pointer| age(object, pointer, now).is_some_and(|age| age > PATIENCE);
    if !text(pod, "/metadata/deletionTimestamp").is_empty() {
        return is_old(pod, "/metadata/deletionTimestamp")
            .then(|| (Warning, "Stuck in Terminating".into()));
    }
    let worst = containers(pod).filter_map(|it| of_container(it, now)).min_by_key(|it| it.0);
    let waiting = |name| condition(pod, name).filter(|it| it["status"] != "True");
    match (text(pod, "/status/phase"), worst) {
        ("Succeeded", _) => None,
        // It is over, and its controller has had the chance to replace it.
        ("Failed", worst) => Some(match worst {
            Some((_, why)) if text(pod, "/status/reason").is_empty() => (Warning, why),
            _ => (Warning, explained("Failed", &pod["status"])),
        }),
        (_, Some(worst)) => Some(worst),
        (phase, None) => match (waiting("PodScheduled"), waiting("Ready")) {
            (Some(why), _) => Some((Warning, explained("Not scheduled", why))),
            (_, Some(why)) if is_old(why, "/lastTransitionTime") => {
                Some((Warning, explained("Not ready", why)))
            }
            (_, None) if phase != "Running" && is_old(pod, "/metadata/creationTimestamp") => {
                Some((Warning, format!("Stuck in {phase}")))
            }
            _ => None,
        },
    }
}

fn of_container(container: &Value, now: Timestamp) -> Option<Trouble> {
    let name = format!("Container {}", text(container, "/name"));
    let (state, last) = (&container["state"], &container["lastState"]["terminated"]);
    let restarts = container["restartCount"].as_u64().unwrap_or(0);
    let history = exit(last).map(|exit| format!("restart count {restarts}, last {exit}"));
    let with_history = |what: String| match &history {
        Some(history) => format!("{what}; {history}"),
        None => what,
    };
    if !STARTING.contains(&text(state, "/waiting/reason")) {
        Some((Critical, with_history(explained(&format!("{name} waits"), &state["waiting"]))))
    } else if let Some(exit) = exit(&state["terminated"]) {
        Some((Critical, with_history(format!("{name} ended with {exit}"))))
    } else {
        let is_recent = age(last, "/finishedAt", now).is_some_and(|age| age < RECENT);
        (is_recent && history.is_some() && state["terminated"].is_null())
            .then(|| (Warning, with_history(format!("{name} crashed recently"))))
    }
}

fn exit(terminated: &Value) -> Option<String> {
    let code = terminated["exitCode"].as_i64().filter(|code| *code != 0)?;
    Some(format!("exit code {code} ({})", terminated["reason"].as_str().unwrap_or("Error")))
}

pub(super) fn of_node(node: &Value, _: Timestamp) -> Option<Trouble> {
    match condition(node, "Ready") {
        None => Some((Critical, "Not ready: it has never reported".into())),
        Some(ready) if ready["status"] != "True" => Some((Critical, explained("Not ready", ready))),
        Some(_) => NODE_TROUBLES.iter().find_map(|name| {
            let found = condition(node, name).filter(|it| it["status"] == "True")?;
            Some((Warning, explained(name, found)))
        }),
    }
}

fn condition<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    list(object, "/status/conditions").iter().find(|it| it["type"] == name)
}

fn age(object: &Value, pointer: &str, now: Timestamp) -> Option<SignedDuration> {
    Some(now.duration_since(text(object, pointer).parse().ok()?))
}

fn explained(what: &str, why: &Value) -> String {
    let parts = [what, text(why, "/reason"), text(why, "/message")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const JUST_NOW: &str = "2026-01-01T11:59:00Z";
    const EARLIER: &str = "2026-01-01T10:00:00Z";

    #[track_caller]
    fn check(pod: Value, expected: Option<(Severity, &str)>) {
        let trouble = of_pod(&pod, "2026-01-01T12:00:00Z".parse().unwrap());
        assert_eq!(trouble.as_ref().map(|(severity, why)| (*severity, why.as_str())), expected);
    }

    #[test]
    fn waits_for_pods_that_start_or_stop() {
        let starting = |since| {
            json!({"status": {
                "phase": "Pending",
                "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": since}],
                "containerStatuses": [{"state": {"waiting": {"reason": "ContainerCreating"}}}],
            }})
        };
        check(starting(JUST_NOW), None);
        check(starting(EARLIER), Some((Warning, "Not ready")));
        let stopping = |since| json!({"metadata": {"deletionTimestamp": since}});
        check(stopping(JUST_NOW), None);
        check(stopping(EARLIER), Some((Warning, "Stuck in Terminating")));
    }

    #[test]
    fn remembers_a_crash_for_a_while() {
        let crashed = |at| {
            json!({"status": {"phase": "Running", "containerStatuses": [{
                "name": "app", "restartCount": 3, "state": {"running": {}},
                "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": at}},
            }]}})
        };
        let why = "Container app crashed recently; restart count 3, last exit code 137 (OOMKilled)";
        check(crashed(JUST_NOW), Some((Warning, why)));
        check(crashed(EARLIER), None);
    }

    #[test]
    fn tells_a_failing_pod_from_a_finished_one() {
        let ended = |phase, code| {
            let container = json!({"name": "init", "state": {"terminated": {"exitCode": code}}});
            json!({"status": {"phase": phase, "initContainerStatuses": [container]}})
        };
        let why = "Container init ended with exit code 2 (Error)";
        check(ended("Pending", 2), Some((Critical, why)));
        check(ended("Failed", 2), Some((Warning, why)));
        check(ended("Running", 0), None);
        check(ended("Succeeded", 0), None);
        let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "Low"}});
        check(evicted, Some((Warning, "Failed: Evicted: Low")));
    }
}
