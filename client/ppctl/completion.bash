# shellcheck shell=bash
# Completion for ppctl. The verbs and options come from its own help.

_ppctl_candidates() {
    local word=$1 before=$2 verb=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        ppctl --help | awk '/^Options/ { exit } /^  [a-z]/ { print $1 }'
    elif [[ $word == -* ]]; then
        ppctl "$verb" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p'
    elif [[ $before == --on ]]; then
        printf '%s\n' cpu gpu auto
    elif [[ $before == --*type ]]; then
        printf '%s\n' bool {i,u}{8,16,32,64} f16 bf16 f32 f64 c64 c128
    elif [[ $before == reduce || $before == scan ]]; then
        printf '%s\n' sum product min max and or xor all any fmin fmax
    elif [[ $verb == rm || $before == get ]]; then
        ppctl ls | awk 'NR > 1 { print $1 }'
    fi
}

# Other users choose the names of arrays, so they are quoted, and kept from compgen, which would expand them.
_ppctl() {
    local candidate
    COMPREPLY=()
    while IFS= read -r candidate; do
        [[ $candidate != "$2"* ]] || COMPREPLY+=("$(printf %q "$candidate")")
    done < <(_ppctl_candidates "$2" "$3" 2>/dev/null)
}

complete -o default -F _ppctl ppctl
