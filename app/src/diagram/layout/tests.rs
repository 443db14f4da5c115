use super::{Family::*, *};

fn lay_out_checked(families: &[Family], pairs: &[(usize, usize)]) -> Layout {
    let items: Vec<_> = families.iter().map(|&family| Item { height: 70.0, family }).collect();
    let links: Vec<_> = pairs.iter().map(|&(from, to)| Link { from, to, look: 0, is_slack: false }).collect();
    let layout = lay_out(&items, &links);
    assert_eq!(layout, lay_out(&items, &links), "the same graph gives the same drawing");
    for (index, area) in layout.areas.iter().enumerate() {
        assert!(area.y >= 0.0 && area.bottom() <= layout.height && area.right() <= layout.width);
        assert!(!layout.areas[..index].iter().any(|other| other.overlaps(*area)), "step {index} is covered");
    }
    for &(from, to) in pairs {
        let (from, to) = (layout.areas[from], layout.areas[to]);
        assert!(from.right() < to.x || (from.x == to.x && from.bottom() < to.y), "an arrow points back");
    }
    layout
}

/// A decision, `count` effects and a verification.
fn effects(count: usize) -> (Vec<Family>, Vec<(usize, usize)>) {
    let families = [vec![Checkpoint], vec![Effect; count], vec![Other]].concat();
    (families, (1..=count).flat_map(|effect| [(0, effect), (effect, count + 1)]).collect())
}

#[test]
fn a_decision_stands_between_the_evidence_and_its_effects() {
    let families = [Checkpoint, Other, Other, Conclusion, Conclusion, Effect, Effect, Other];
    let pairs = [(1, 3), (3, 4), (2, 4), (4, 5), (4, 6), (0, 5), (0, 6), (5, 6), (5, 7), (6, 7)];
    let layout = lay_out_checked(&families, &pairs);
    let columns: Vec<f32> = layout.areas.iter().map(|area| area.x).collect();
    assert_eq!(columns, [2, 0, 0, 1, 1, 3, 3, 4].map(|column| column_x(column, 5)));
}

#[test]
fn a_long_chain_and_a_wide_fan_stay_narrow_and_start_at_the_top() {
    let (families, fan) = effects(1000);
    let chain = fan.iter().copied().chain((1..1000).map(|effect| (effect, effect + 1))).collect();
    for pairs in [fan, chain] {
        let layout = lay_out_checked(&families, &pairs);
        assert!(layout.width < 800.0);
        assert!(layout.areas[0].y < 400.0 && layout.areas[1001].y < 400.0);
    }
}

#[test]
fn a_tangle_of_a_thousand_steps_has_no_overlap() {
    let families: Vec<_> = (0..1000).map(|step| [Other, Conclusion, Effect][step % 3]).collect();
    let sources = |step: usize| [step * 7919 % 1009 % step, step - 1 - step * 31 % step.min(17)];
    let pairs: Vec<_> = (1..1000).flat_map(|step| sources(step).map(|source| (source, step))).collect();
    assert_eq!(lay_out_checked(&families, &pairs).paths.len(), pairs.len());
}

#[test]
fn an_empty_draft_has_an_empty_drawing() {
    assert!(lay_out_checked(&[], &[]).areas.is_empty());
}

#[test]
fn a_tangle_is_drawn_with_few_crossings() {
    const ROWS: usize = 8;
    let sources =
        |step: usize| [step * 7919 % 1009, step * step / 3].map(|row| step - step % ROWS - ROWS + row % ROWS);
    let pairs: Vec<_> =
        (ROWS..6 * ROWS).flat_map(|step| sources(step).map(|source| (source, step))).collect();
    let areas = lay_out_checked(&[Other; 6 * ROWS], &pairs).areas;
    let cross = |&(a, b): &(usize, usize), &(c, d): &(usize, usize)| {
        areas[a].x == areas[c].x && areas[a].y < areas[c].y && areas[b].y > areas[d].y
    };
    let crossings: usize =
        pairs.iter().map(|one| pairs.iter().filter(|other| cross(one, other)).count()).sum();
    assert!(crossings <= 64, "{crossings} crossings, where sorting by neighbours alone leaves 93");
}
