// What the assigner's choices are taken to cost. The unit is one move, at the frequency of its block.

/** A single register without a place in the plan moves about so many times. */
export const UNPLACED_SINGLE = 2;
/** Each lane of a tuple without one drives others out of theirs. */
export const UNPLACED_LANE = 4;
/** One that is live across blocks takes another's home, and that one the next's, about once in this many steps. */
export const STEPS_PER_MOVE = 2;
/** One within a block finds longer gaps. */
export const STEPS_PER_LOCAL_MOVE = 32;
/** A tuple that makes way for another may have to drive out more. */
export const MOVED_TUPLE_LANE = 2;
/** A value in flight can move only after a wait for its load. */
export const WAIT = 100;

/** What a shorter encoding saves. */
export const SHORT_ENCODING = 0.25;
/** Of the two conditions for a shorter encoding, a shared register is the one less often met by chance. */
export const SHARED_REGISTER = 0.3;

/** A value that is away from its planned unit will probably have to go there. */
export const AWAY = 0.75;
/** Sitting where the plan will soon put another value means a move. The later that is, the likelier one of them is gone. */
export const CLASH_NOW = 1;
export const CLASH_AT_END = 0.5;
/** Using a register above all those that the plan uses. */
export const GROWTH = 1.5;

/** Of two copies that cost the same, the one into the value's planned unit wins. */
export const UNPLANNED_COPY = 0.01;
/** A result away from its planned unit takes its whole web along, so its likely moves count this many times. */
export const PLANNED_RESULT_FACTOR = 2;
/** A copy that is made for one instruction seldom becomes the value's place, so its likely moves count this little. */
export const PASSING_COPY_FACTOR = 0.25;
/** A value that is moved out of its planned unit must also come back. */
export const DISPLACING_PLANNED = 2;
/** One that is not in its planned unit would have had to move some time anyway. */
export const DISPLACING_UNPLANNED = 0.9;
/** A copy over another input that ends here must wait for that input's own copy, and may close a cycle. */
export const COVERING_INPUT = 0.5;
/** Moving a value while its load is in flight: more than any number of other moves at one instruction. */
export const MOVING_IN_FLIGHT = 500;

/** A value whose unit a call or a fixed register takes moves to another, and then back. */
export const ASIDE_AND_BACK = 2;
/** The first use of a callee-saved unit, each time that the frame is set up. */
export const SAVE_AND_RESTORE = 2;
/** Sitting in a unit that another value is copied to or from will probably keep that copy. */
export const WISHED_FOR = 0.5;
/** How much of what a web would cost without a place counts for its turn to choose. */
export const CHANCE_OF_NO_PLACE = 0.1;
/** The share of a function's time that moves may cost beyond a wave's worth, since their price is only a guess. */
export const TOLERATED_LOSS = 0.02;
/** For the same reason, no wave is given up for fewer moves than this. */
export const LEAST_MOVES_FOR_WAVE = 32;
