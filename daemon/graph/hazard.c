#include "daemon/graph/hazard.h"

#include <glib.h>
#include <stdint.h>

// The trees are treaps, ordered by `lo` and then by address, with a hash of the address for a priority.
static uint64_t priority(const struct access *access) {
    uint64_t hash = (uintptr_t)access * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static bool precedes(const struct access *a, const struct access *b) {
    return a->lo != b->lo ? a->lo < b->lo : (uintptr_t)a < (uintptr_t)b;
}

static struct access *refresh(struct access *tree) {
    tree->reach = tree->hi;
    if (tree->left)
        tree->reach = MAX(tree->reach, tree->left->reach);
    if (tree->right)
        tree->reach = MAX(tree->reach, tree->right->reach);
    return tree;
}

static void split(struct access *tree, const struct access *key, struct access **left,
                  struct access **right) {
    if (!tree) {
        *left = *right = NULL;
    } else if (precedes(tree, key)) {
        split(tree->right, key, &tree->right, right);
        *left = refresh(tree);
    } else {
        split(tree->left, key, left, &tree->left);
        *right = refresh(tree);
    }
}

static struct access *join(struct access *left, struct access *right) {
    if (!left || !right)
        return left ? left : right;
    if (priority(left) > priority(right)) {
        left->right = join(left->right, right);
        return refresh(left);
    }
    right->left = join(left, right->left);
    return refresh(right);
}

static struct access *insert(struct access *tree, struct access *access) {
    if (!tree || priority(access) > priority(tree)) {
        split(tree, access, &access->left, &access->right);
        return refresh(access);
    }
    struct access **side = precedes(access, tree) ? &tree->left : &tree->right;
    *side = insert(*side, access);
    return refresh(tree);
}

static struct access *without(struct access *tree, const struct access *access) {
    if (tree == access)
        return join(tree->left, tree->right);
    struct access **side = precedes(access, tree) ? &tree->left : &tree->right;
    *side = without(*side, access);
    return refresh(tree);
}

static struct access **tree_of(const struct access *access) {
    return access->writes ? &access->ledger->writers : &access->ledger->readers;
}

static void withdraw(struct access *access) {
    if (access->ledger)
        *tree_of(access) = without(*tree_of(access), access);
    access->ledger = NULL;
}

// Chains those that overlap lo to hi onto `found`.
static struct access *find(struct access *tree, size_t lo, size_t hi, struct access *found) {
    for (; tree && tree->reach > lo; tree = tree->right) {
        found = find(tree->left, lo, hi, found);
        if (tree->lo >= hi)
            break;
        if (tree->hi > lo) {
            tree->next_found = found;
            found = tree;
        }
    }
    return found;
}

static struct access *find_conflicts(const struct ledger *ledger, size_t lo, size_t hi, bool writes) {
    if (lo >= hi)
        return NULL;
    return find(ledger->writers, lo, hi, writes ? find(ledger->readers, lo, hi, NULL) : NULL);
}

bool ledger_refuses(const struct ledger *ledger, size_t lo, size_t hi, bool writes) {
    for (const struct access *other = find_conflicts(ledger, lo, hi, writes); other;
         other = other->next_found)
        if (other->node->refuses)
            return true;
    return false;
}

void node_follow(struct node *node, struct node *earlier, bool for_value) {
    struct edge *last = earlier->last_successor;
    if (earlier == node)
        return;
    if (last && last->to == node) {
        last->for_value |= for_value;
        return;
    }
    struct edge *edge = g_new(struct edge, 1);
    *edge = (struct edge){earlier, node, for_value, node->predecessors};
    *(last ? &last->next_successor : &earlier->successors) = edge;
    node->predecessors = earlier->last_successor = edge;
    node->waiting++;
}

void node_access(struct node *node, struct ledger *ledger, struct access *access, size_t lo, size_t hi,
                 bool writes) {
    if (lo >= hi)
        return;
    for (struct access *other = find_conflicts(ledger, lo, hi, writes); other; other = other->next_found) {
        node_follow(node, other->node, false);
        if (writes && lo <= other->lo && other->hi <= hi)
            withdraw(other);
    }
    *access = (struct access){lo, hi, writes, node, ledger, node->accesses};
    node->accesses = access;
    *tree_of(access) = insert(*tree_of(access), access);
}

void node_forget_predecessors(struct node *node) {
    for (struct edge *edge = node->predecessors, *next; edge; edge = next) {
        next = edge->next_predecessor;
        g_free(edge);
    }
}

void node_retire(struct node *node) {
    for (struct access *access = node->accesses; access; access = access->next)
        withdraw(access);
    node_forget_predecessors(node);
    for (struct edge *edge = node->successors; edge; edge = edge->next_successor) {
        edge->from = NULL;
        edge->to->waiting--;
        edge->to->wake(edge->to);
    }
    *node = (struct node){0};
}
