use super::*;

fn at(seconds: u64) -> Time {
    Duration::from_secs(seconds)
}

fn unit(index: u64) -> Unit {
    Unit { stage: 0, index }
}

fn one_stage(units: usize, shard: Option<Shard>) -> Scheduler {
    let mut scheduler = Scheduler::new(
        vec![InitialStage { inputs: vec![], needed: true, complete: false }],
        at(30),
        shard,
    );
    assert_eq!(scheduler.take_ready(), Some(0));
    scheduler.open(0, vec![false; units]);
    scheduler
}

#[test]
fn a_lease_lasts_while_it_is_renewed() {
    let mut scheduler = one_stage(1, None);
    assert_eq!(scheduler.lease(1, at(0)), Some(unit(0)));
    scheduler.renew(1, unit(0), at(29));
    assert_eq!(scheduler.expire(at(58)), []);
    assert_eq!(scheduler.expire(at(59)), [(unit(0), false)]);
    assert_eq!(scheduler.lease(1, at(59)), Some(unit(0)));
}

#[test]
fn a_straggler_is_offered_again_only_at_the_end_and_to_another_worker() {
    let mut scheduler = one_stage(3, None);
    assert_eq!([1, 2].map(|worker| scheduler.lease(worker, at(0))), [Some(unit(0)), Some(unit(1))]);
    assert!(scheduler.commit(2, unit(1), at(4)));
    assert_eq!(scheduler.lease(2, at(4)), Some(unit(2)));
    assert!(scheduler.commit(2, unit(2), at(8)));
    assert_eq!(scheduler.lease(2, at(11)), None);
    assert_eq!(scheduler.lease(1, at(12)), None);
    assert_eq!(scheduler.lease(2, at(12)), Some(unit(0)));
    assert!(scheduler.commit(2, unit(0), at(16)));
    assert!(!scheduler.commit(1, unit(0), at(17)));
}

#[test]
fn a_failing_unit_is_given_up_after_three_attempts() {
    let mut scheduler = one_stage(1, None);
    for attempt in 1..=MAX_ATTEMPTS {
        assert_eq!((scheduler.state(), scheduler.lease(1, at(0))), (State::Running, Some(unit(0))));
        assert_eq!(scheduler.fail(1, unit(0)), attempt == MAX_ATTEMPTS);
    }
    assert_eq!((scheduler.state(), scheduler.lease(1, at(0))), (State::Stuck, None));
}

#[test]
fn copies_that_fail_or_vanish_do_not_end_an_attempt_that_is_going_well() {
    for copies_vanish in [false, true] {
        let mut scheduler = one_stage(1, None);
        assert_eq!(scheduler.lease(0, at(0)), Some(unit(0)));
        for worker in 1..=u64::from(MAX_LOSSES) {
            let now = 60 * worker;
            scheduler.renew(0, unit(0), at(now));
            assert_eq!(scheduler.lease(worker, at(now)), Some(unit(0)));
            if copies_vanish {
                scheduler.renew(0, unit(0), at(now + 29));
                assert_eq!(scheduler.expire(at(now + 30)), [(unit(0), false)]);
            } else {
                assert!(!scheduler.fail(worker, unit(0)));
            }
            assert_eq!(scheduler.state(), State::Running);
        }
        assert!(scheduler.commit(0, unit(0), at(2000)));
    }
}

#[test]
fn a_shard_does_its_own_units_and_then_the_rest_backwards() {
    let mut scheduler = one_stage(6, Some(Shard { index: 1, count: 3 }));
    let order =
        Vec::from_iter(std::iter::from_fn(|| scheduler.lease(1, at(0))).map(|unit| unit.index));
    assert_eq!(order, [2, 3, 1, 0, 5, 4]);
}

#[test]
fn a_bad_worker_leaves_its_failures_to_the_others() {
    let mut scheduler = one_stage(2, None);
    assert_eq!([1, 2].map(|worker| scheduler.lease(worker, at(0))), [Some(unit(0)), Some(unit(1))]);
    assert!(!scheduler.fail(2, unit(1)));
    assert_eq!(scheduler.lease(2, at(1)), None);
    assert_eq!(scheduler.lease(1, at(1)), Some(unit(1)));
}

#[test]
fn a_unit_that_keeps_killing_its_workers_is_given_up() {
    let mut scheduler = one_stage(1, None);
    for worker in 1..=u64::from(MAX_LOSSES) {
        assert_eq!(scheduler.lease(worker, at(30 * worker)), Some(unit(0)));
        assert_eq!(
            scheduler.expire(at(30 * worker + 30)),
            [(unit(0), worker == u64::from(MAX_LOSSES))]
        );
    }
    assert_eq!(scheduler.state(), State::Stuck);
}

#[test]
fn it_is_given_up_too_if_its_copies_overlap() {
    let mut scheduler = one_stage(2, None);
    assert_eq!(scheduler.lease(0, at(0)), Some(unit(0)));
    assert!(scheduler.commit(0, unit(0), at(0)));
    // A new worker asks every second, and dies of whatever it gets.
    let mut killed = 0;
    for second in 1..1000 {
        scheduler.expire(at(second));
        killed += u32::from(scheduler.lease(second, at(second)).is_some());
    }
    assert_eq!(scheduler.state(), State::Stuck);
    assert!((MAX_LOSSES..MAX_LOSSES + MAX_ATTEMPTS).contains(&killed), "{killed}");
}
