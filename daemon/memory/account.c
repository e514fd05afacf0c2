#include "daemon/memory/account.h"

#define RESOURCE_NAME(id, name) name,
const char *const resource_names[RESOURCE_COUNT] = {RESOURCES(RESOURCE_NAME)};

size_t account_room(const struct account *account, enum resource resource) {
    size_t used = account->used[resource], limit = account->limit[resource];
    return used < limit ? limit - used : 0; // a reload may lower a limit
}

int account_charge(struct account *account, enum resource resource, size_t amount, struct error *error) {
    if (amount > account_room(account, resource))
        return error_set(error, PP_ELIMIT, "past the limit %s = %zu: the user has %zu, and asks for %zu more",
                         resource_names[resource], account->limit[resource], account->used[resource], amount);
    account->used[resource] += amount;
    return 0;
}

void account_refund(struct account *account, enum resource resource, size_t amount) {
    account->used[resource] -= amount;
}
