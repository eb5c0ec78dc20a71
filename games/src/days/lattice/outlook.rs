//! Quick estimates of how many values an interval holds, and of how large they are. `plan` uses them,
//! and no draw depends on them.

use super::{Interval, Order, Set};

impl Interval {
    /// The number of its down-sets, if that is at most `most`.
    pub fn count_up_to(&self, order: &Order, most: u64) -> Option<u64> {
        if self.fewest_down_sets(order) > most {
            return None;
        }
        // They are listed like binary numbers: the last element that can be added is added, and
        // all the later ones are dropped.
        let free = self.free();
        let mut set = self.least.clone();
        for count in 1..=most {
            let can_be_added =
                |&element: &usize| !set[element] && order.lower_covers(element).all(|e| set[e]);
            let Some(place) = free.iter().rposition(can_be_added) else { return Some(count) };
            set[free[place]] = true;
            free[place + 1..].iter().for_each(|&element| set[element] = false);
        }
        None
    }

    /// A lower bound on the number of its down-sets: each subset of one level generates another.
    pub fn fewest_down_sets(&self, order: &Order) -> u64 {
        let width = self.levels(order).iter().map(Vec::len).max().unwrap_or(0);
        2u64.saturating_pow(width as u32)
    }

    /// A down-set that ends halfway through the widest level, as most of them end near there.
    pub fn typical_down_set(&self, order: &Order) -> Set {
        let levels = self.levels(order);
        let mut set = self.least.clone();
        if let Some(widest) = (0..levels.len()).max_by_key(|&level| levels[level].len()) {
            let half = levels[widest].iter().step_by(2);
            levels[..widest].iter().flatten().chain(half).for_each(|&element| set[element] = true);
        }
        set
    }

    /// The free elements, by the length of the longest chain of free elements below each.
    fn levels(&self, order: &Order) -> Vec<Vec<usize>> {
        let mut levels: Vec<Vec<usize>> = Vec::new();
        let mut heights = vec![0; order.len()];
        for element in self.free() {
            let level = order.lower_covers(element).map(|e| heights[e]).max().unwrap_or(0);
            heights[element] = level + 1;
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].push(element);
        }
        levels
    }
}

#[cfg(test)]
mod tests {
    use crate::days::lattice::{Day, Interval};

    #[test]
    fn small_days_are_counted_and_day_four_is_known_to_be_vast() {
        for (day, count) in [(0, Some(1)), (1, Some(4)), (2, Some(22)), (3, Some(1474)), (4, None)]
        {
            let order = Day::shared(day).unwrap().order();
            let whole = Interval::whole(order);
            assert_eq!(whole.count_up_to(order, 1474), count);
            assert!(count.is_none_or(|count| whole.fewest_down_sets(order) <= count));
            assert_eq!(whole.fewest_down_sets(order) > 1 << 50, day == 4);
            let set = whole.typical_down_set(order);
            assert!((0..set.len()).all(|e| !set[e] || order.lower_covers(e).all(|e| set[e])));
        }
    }
}
