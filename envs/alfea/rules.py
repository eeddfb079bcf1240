"""The rules of Alfea, in the order of the rule book."""

from ...common.arrays import Array
from ..engine import rulebook
from ..engine.randomness import draw_below
from ..engine.rulebook import CHANCE, NOBODY, SIMULTANEOUS, TERMINAL, implements
from ..jit.compiler import Record, rule, small_index
from ..jit.intrinsics import add_count, bin_of, count_bits, few, lowest_bit, nonzero_bits, nth_bit
from .records import ARRIVALS, CHOOSE, DRAW, MAX_COLOURS, MAX_FAIRIES, OVER, START, STATE, TIE


@implements(rulebook.start, STATE)
def start(state: Record, board: Record) -> None:
    state.seat = 0
    state.rounds_left = board.rounds
    state.trix_magic = 0
    for fairy in range(MAX_FAIRIES):
        state.magic[fairy] = 0
    _begin_round(state, board)


@rule
def _begin_round(state: Record, board: Record) -> None:
    state.rounds_left -= 1
    state.trix = board.fountain
    state.prizes_left = board.magic_per_round
    state.pile_size = board.colours * board.chips_per_colour
    for colour in range(MAX_COLOURS):
        state.pile[colour] = board.chips_per_colour if colour < board.colours else 0
        state.played[colour] = 0
    for fairy in range(MAX_FAIRIES):
        state.positions[fairy] = START
        state.shown[fairy] = board.colours
        state.held[fairy] = 0
        for colour in range(MAX_COLOURS):
            state.hands[fairy, colour] = 0
    state.arriving = 0
    state.drawing = (1 << board.players) - 1
    state.phase = DRAW


@implements(rulebook.kind, STATE)
def kind(state: Record) -> int:
    if state.phase < CHOOSE:
        return CHANCE
    return SIMULTANEOUS if state.phase == CHOOSE else TERMINAL


@implements(rulebook.legal_actions, STATE)
def legal_actions(state: Record, board: Record, seat: int) -> int:
    if state.phase != CHOOSE:
        return 0
    if state.positions[seat] == board.alfea or state.held[seat] == 0:
        return 1 << int(board.colours)  # pass
    return nonzero_bits(state.hands[seat])


@implements(rulebook.take_actions, STATE)
def take_actions(state: Record, board: Record, actions: Array) -> None:
    clashes = _show_chips(state, board, actions)
    _fly(state, board, clashes)
    state.phase = ARRIVALS


@rule
def _show_chips(state: Record, board: Record, actions: Array) -> int:
    """Take the chosen chips out of play. Returns the colours that were played more than once."""
    seen = clashes = 0
    for fairy in few(board.players):
        colour = actions[fairy]
        state.shown[fairy] = colour
        if colour < board.colours:
            add_count(state.hands[fairy], colour, -1)
            state.held[fairy] -= 1
            add_count(state.played, colour, 1)
            clashes |= seen & (1 << colour)
            seen |= 1 << colour
    return clashes


@rule
def free_places(state: Record, board: Record) -> int:
    taken = 1 << (state.trix - 1)
    for fairy in few(board.players):
        position = state.positions[fairy]
        taken |= (position != START) << max(position - 1, 0)
    return int(~taken | board.always_free)


@rule
def flight(board: Record, free: int, position: int, colour: int) -> int:
    """How far a chip carries a fairy: to the next free tile of its colour, or to Alfea."""
    return lowest_bit((board.landings[colour] & free) >> position) + 1


@rule
def _fly(state: Record, board: Record, clashes: int) -> None:
    free = free_places(state, board)
    arriving = drawing = 0
    for fairy in few(board.players):
        colour, origin = state.shown[fairy], state.positions[fairy]
        state.origins[fairy] = origin
        if colour < board.colours:
            unopposed = ~clashes >> colour & 1
            landing = origin + unopposed * flight(board, free, origin, colour)
            state.positions[fairy] = landing
            arriving |= (landing == board.alfea) << fairy
            drawing |= (landing != board.alfea) << fairy
    state.arriving = arriving
    state.drawing = drawing


@rule
def _finish_turn(state: Record, board: Record) -> None:
    while state.arriving and state.prizes_left:
        earliest = _earliest_arrivals(state, board)
        if count_bits(earliest) > 1:
            state.phase = TIE
            return
        _award_prize(state, board, lowest_bit(earliest))
    if state.prizes_left:
        _move_trix(state, board)
    if state.prizes_left:
        state.phase = DRAW if state.drawing and state.pile_size else CHOOSE
    elif state.rounds_left:
        _begin_round(state, board)
    else:
        state.phase = OVER


@rule
def _earliest_arrivals(state: Record, board: Record) -> int:
    """Of the fairies arriving, those who set out nearest to Alfea."""
    nearest, earliest = -1, 0
    for fairy in few(board.players):
        if state.arriving >> fairy & 1 and state.origins[fairy] >= nearest:
            if state.origins[fairy] > nearest:
                nearest, earliest = state.origins[fairy], 0
            earliest |= 1 << fairy
    return earliest


@rule
def _award_prize(state: Record, board: Record, fairy: int) -> None:
    prize = board.next_prize[small_index(state.prizes_left)]
    state.magic[fairy] += prize
    state.prizes_left -= prize
    state.arriving &= ~(1 << fairy)


@rule
def _move_trix(state: Record, board: Record) -> None:
    state.trix += 1
    if state.trix == board.alfea:
        state.trix_magic += state.prizes_left
        state.prizes_left = 0


@rule
def _draw_chip(state: Record, board: Record, colour: int) -> None:
    fairy = lowest_bit(state.drawing)
    add_count(state.pile, colour, -1)
    state.pile_size -= 1
    add_count(state.hands[fairy], colour, 1)
    state.held[fairy] += 1
    state.drawing ^= (state.held[fairy] == board.hand_size) << fairy
    state.phase = DRAW if (state.drawing != 0) & (state.pile_size != 0) else CHOOSE


@implements(rulebook.ticket_count, STATE)
def ticket_count(state: Record, board: Record) -> int:
    if state.phase == DRAW:
        return int(state.pile_size)
    return count_bits(_earliest_arrivals(state, board))


@implements(rulebook.outcome_of, STATE)
def outcome_of(state: Record, board: Record, ticket: int) -> int:
    if state.phase == DRAW:
        return bin_of(state.pile, ticket)
    return nth_bit(_earliest_arrivals(state, board), ticket)


@implements(rulebook.take_outcome, STATE)
def take_outcome(state: Record, board: Record, outcome: int) -> None:
    if state.phase == DRAW:
        _draw_chip(state, board, outcome)
    else:
        _award_prize(state, board, outcome)
        state.phase = ARRIVALS


@implements(rulebook.reach_node, STATE)
def reach_node(state: Record, board: Record) -> None:
    if state.phase == ARRIVALS:
        _finish_turn(state, board)


@implements(rulebook.settle, STATE)
def settle(state: Record, board: Record) -> None:
    while state.phase in (ARRIVALS, TIE):
        if state.phase == TIE:
            _award_prize(
                state, board, rulebook.draw_member(state, _earliest_arrivals(state, board))
            )
        _finish_turn(state, board)
    while state.phase == DRAW:
        _draw_chip(state, board, bin_of(state.pile, draw_below(state, state.pile_size)))


@implements(rulebook.sole_witness, STATE)
def sole_witness(state: Record, board: Record) -> int:
    return lowest_bit(state.drawing) if state.phase == DRAW else NOBODY


@rule
def place(state: Record, board: Record, fairy: int) -> int:
    """How many fairies are ahead of this one, with ties going to the lower seat."""
    ahead = 0
    for other in few(board.players):
        ahead += state.positions[other] + (other < fairy) > state.positions[fairy]
    return ahead


@rule
def team_magic(state: Record, board: Record) -> int:
    total = 0
    for fairy in few(board.players):
        total += state.magic[fairy]
    return total


@rule
def title_share(state: Record, board: Record, seat: int) -> float:
    """The seat's part of the title, which those with the most magic chips split."""
    equals = 0
    for fairy in few(board.players):
        if state.magic[fairy] > state.magic[seat]:
            return 0.0
        equals += state.magic[fairy] == state.magic[seat]
    return 1.0 / equals


@implements(rulebook.final_return, STATE)
def final_return(state: Record, board: Record, seat: int) -> float:
    if team_magic(state, board) <= state.trix_magic:
        return 0.0
    return float(1.0 - board.glory + board.glory * title_share(state, board, seat))
