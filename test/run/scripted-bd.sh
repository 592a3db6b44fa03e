#!/bin/sh
# A small stand-in for `bd`. Each bead is a file in $NOTES/beads that holds: status, type, parent, blocker, assignee, title.
# With $KILL_AT set, it kills the engine after that many calls that change something.
# $AUTO_CLOSE names a bead that takes the epic with it, $RIVAL someone who claims first, and $REFUSE_CREATE fails `create`.
# $ACCEPTANCE is every bead's acceptance criteria.
cd "$NOTES/beads" || exit 1
command=$1 id=$2
[ -n "$DOMESTIQUE_WORKER" ] || echo $PPID >../engine
load() { read -r status type parent blocker assignee title <"$1"; }
save() {
  echo "$status $type $parent $blocker $assignee $title" >"$id"
  echo "$command $id $status" >>../changes
  [ "$(wc -l <../changes)" -eq "${KILL_AT:-0}" ] && kill -KILL "$(cat ../engine)"
}
json() { printf '{"id":"%s","title":"%s","status":"%s","issue_type":"%s","assignee":"%s","acceptance_criteria":"%s","dependencies":[%s]}' "$1" "$title" "$status" "$type" "${assignee#-}" "$ACCEPTANCE" "$waits"; }

case $command in
show)
  load "$id" || exit 1
  [ "$blocker" = - ] || waits=$(printf '{"dependency_type":"blocks","status":"%s"}' "$(cut -d ' ' -f 1 "$blocker")")
  echo "[$(json "$id")]"
  ;;
list | ready)
  for bead in *; do
    load "$bead"
    [ "$2" != --parent ] || [ "$parent" = "$3" ] || continue
    [ "$command" = list ] || { [ "$status" = open ] && { [ "$blocker" = - ] || grep -q ^closed "$blocker"; }; } || continue
    found="${found:+$found,}$(json "$bead")"
  done
  echo "{\"schema_version\":1,\"data\":[$found]}"
  ;;
update)
  load "$id"
  [ -z "$RIVAL" ] || { status=in_progress assignee=$RIVAL; save; }
  if [ "$3" = --claim ]; then [ "$assignee" = - ] || exit 1; status=in_progress assignee=runner; else status=$4 assignee=${6:--}; fi
  save; echo "[$(json "$id")]"
  ;;
close)
  [ "$id" != "$AUTO_CLOSE" ] || echo "closed epic - - - The epic" >e
  load "$id"; status=closed; save; echo "[]"
  ;;
create) [ -z "$REFUSE_CREATE" ] || exit 1; title=$2 id=new$$ status=open type=task parent=- blocker=- assignee=-; save; json "$id" ;;
*) exit 1 ;;
esac
