# whysh's integration for fish 3.4 and later. README.md, beside this file, explains the protocol.
#
# fish reads this file through --init-command, after the user's own configuration.

set -e WHYSH_STARTING
set -g __whysh_dir (string replace -r '/[^/]*$' '' -- (status filename))
read -g __whysh_nonce <$__whysh_dir/nonce

function __whysh_mark -a kind text
    printf '\e]133;whysh=%s;%s;%s\a' $__whysh_nonce $kind (string escape --style=url -- "$text") >/dev/tty
end

# Runs a command with its output going to the wrapper alone.
function __whysh_report
    test -p $__whysh_dir/report -a -O $__whysh_dir; and $argv >$__whysh_dir/report
end

function __whysh_exports
    set --export --long
    printf '\0e\0'
end

function __whysh_description
    __whysh_exports
    set --global --long | string match -rv '^(history|_\S*|fish_\S*)( |$)'
    printf '\0v\0'
    # Looking at a function loads it, so of those that ship with fish only the stand-ins for common
    # programs are looked at. These add no more than colour, and count as the program.
    set -l unseen (string replace -r '.*/(.*)\.fish$' '$1' $__fish_data_dir/functions/*.fish \
        (status list-files functions 2>/dev/null) | string match -rv '^(cd|diff|grep|la|ll|ls|man|realpath|seq)$')
    set -l own
    for name in (functions --names)
        if contains -- $name $unseen
            set -a own $name
            continue
        end
        set -l details (functions --details --verbose -- $name)
        if string match -rq -- '^alias [^= ]+[= ](?<body>.*)' $details[5]
            printf '%s=%s\0a\0' $name $body
        else if not string match -q -- "$__fish_data_dir/functions/*" $details[1]
            string match -q -- 'embedded:*' $details[1]; or set -a own $name
        end
    end
    printf '%s\n' $own
    printf '\0f\0%s\0b\0' "$(commandline)"
end

function __whysh_prompt --on-event fish_prompt
    set -l code $status
    # `read` raises this event too, in the middle of a command.
    set -q __whysh_running; and return
    set -q __whysh_installed; or __whysh_install
    if set -q __whysh_undo
        for step in $__whysh_undo
            eval $step
        end
        set -e __whysh_undo
        __whysh_report __whysh_description
    end
    # A job that has just been stopped leaves the old $status.
    if jobs --query
        set -l job (jobs --last --group)
        test "$job" != "$__whysh_job"; and jobs --last | string match -qr '\tstopped\t'; and set code 148
        set -g __whysh_job $job
    end
    __whysh_mark "D;$code;$fish_pid;fish;$__whysh_announces" $PWD
end

# Sets a variable until the next prompt, unless the command gives it a value of its own.
function __whysh_set_for_command -a name value
    set -l undo "set -eg $name"
    if set -qg $name
        set -l scope -gu
        set -qx $name; and set scope -gx
        set undo "set $scope $name $(string escape -- $$name | string join ' ')"
    end
    set -ga __whysh_undo "test \"\$$name\" = $(string escape -- $value); and $undo"
    set -gx $name $value
end

function __whysh_start --on-event fish_preexec -a line
    set -g __whysh_running 1
    __whysh_report __whysh_exports
    __whysh_mark C $line
    # The fish that replaces this one needs an argument to keep its integration.
    if string match -rq -- '^ *exec +"?(\$SHELL|(\S*/)?fish)"?(?<flags>( +(-l|-i|--login))*) *$' $line
        and test -O $__whysh_dir
        history save
        set -l fish (status fish-path)
        exec $fish (string split --no-empty -- ' ' "$flags") --init-command "source $__whysh_dir/whysh.fish"
    end
end

function __whysh_end --on-event fish_postexec
    set -e __whysh_running
end

# Its arguments are what the key was bound to before.
function __whysh_enter
    set -l line "$(commandline)"
    if not set -q __whysh_running; and string match -rq -- '^\s*\?\?' $line
        commandline --replace ''
        __whysh_report __whysh_description
        __whysh_mark Q $line
    end
    for action in $argv
        if contains -- $action $__whysh_editor_functions
            commandline -f $action
        else
            eval $action
        end
    end
end

# Runs when the wrapper sends its private key.
function __whysh_key
    not set -q __whysh_running; and test -p $__whysh_dir/request -a -O $__whysh_dir; or return
    set -l challenge (random)-(random)-(random)
    __whysh_mark R $challenge
    set -l received
    set -l request
    while not string match -rq -- "(?s)$challenge:(?<request>.*)" "$received"
        read -z received <$__whysh_dir/request; or return
    end
    set -l line "$(commandline)"
    set -l result ok
    switch "$request"
        case describe
            __whysh_report __whysh_description
        case 'load:*'
            if test -n "$line"
                set -g __whysh_saved "$__whysh_saved$line"
                set -g __whysh_cursor (commandline --cursor)
                set result saved
            end
            # The blank keeps a last word that is an abbreviation from being expanded.
            set -g __whysh_loaded "$(string sub --start 6 -- $request) "
            commandline --replace -- $__whysh_loaded
        case 'accept:*'
            if test "$line" != "$__whysh_loaded"
                set result changed
            else if not commandline --is-valid
                commandline --replace ''
                set result invalid
            else
                for name in (string sub --start 8 -- $request | string split --no-empty ,)
                    __whysh_set_for_command $name cat
                end
                commandline -f execute
            end
        case restore
            commandline --replace -- "$__whysh_saved$line"
            commandline --cursor $__whysh_cursor
            set -e __whysh_saved
    end
    __whysh_mark K $result
end

function __whysh_take_key -a mode key
    set -l before (bind --user --silent -M $mode $key 2>/dev/null)
    set -q before[1]; or set before (bind --preset --silent -M $mode $key 2>/dev/null)
    string match -q '*__whysh_enter*' -- $before; and return
    echo $before[-1] | read -lat words
    argparse preset s/silent M/mode= m/sets-mode= -- $words[2..] 2>/dev/null
    set -q argv[2]; or set argv $key execute
    set -l sets_mode
    set -q _flag_m; and set sets_mode -m $_flag_m
    bind -M $mode $sets_mode $key "__whysh_enter $(string escape -- $argv[2..] | string join ' ')"
end

function __whysh_bind --on-variable fish_key_bindings
    set -q __whysh_installed; or return
    for mode in default insert
        for key in $__whysh_enter_keys
            __whysh_take_key $mode $key
        end
    end
    for mode in (bind --list-modes | string match -v paste)
        bind -M $mode $__whysh_private_key __whysh_key
    end
end

# Waits for the first prompt, by when the user's own bindings are in place.
function __whysh_install
    set -g __whysh_installed 1
    set -g __whysh_editor_functions (bind --function-names)
    if string match -q '3.*' $version
        set -g __whysh_announces 0
        set -g __whysh_enter_keys \r \n
        set -g __whysh_private_key \x1e
    else
        set -g __whysh_announces 1
        set -g __whysh_enter_keys enter ctrl-j ctrl-m ctrl-enter
        set -g __whysh_private_key 'ctrl-^'
    end
    __whysh_bind
end
